// Small images in memory, and ways to make and compare them.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "core/encoding.h"

namespace halotile::test {

class Image {
 public:
  Image(Size size, Encoding encoding);
  Image(Size size, int bands) : Image(size, Encoding::working(bands, false)) {}

  Size size() const { return size_; }
  Rect rect() const { return Rect::of(size_); }
  const Encoding& encoding() const { return encoding_; }
  int planes() const { return encoding_.planes(); }
  StoredTile tile() const { return {&encoding_, const_cast<std::byte*>(bytes_.data()), rect()}; }

  // Planes are numbered as they are stored: the values, with alpha, and then the masks.
  double at(int plane, int64_t x, int64_t y) const;
  void set(int plane, int64_t x, int64_t y, PixelValue value);
  void fill(int plane, const std::function<double(int64_t x, int64_t y)>& value);

  Image cropped(const Rect& part) const;
  Image first_bands(int count) const;
  Image as(Encoding encoding) const;

 private:
  RawPlanes planes_of(int& plane) const;

  Size size_;
  Encoding encoding_;
  std::vector<std::byte> bytes_;
};

Encoding encoding_of(PixelType type, int bands, std::optional<PixelValue> nodata = {});

// A file of datasets/, as float32.
Image sample(const std::string& name);

// Uniform between 1 and 255.
Image noise(Size size, int bands, unsigned seed);

// Of all the planes of values. It is infinite where only one of the two is a NaN.
double largest_difference(const Image& a, const Image& b);
double rms_difference(const Image& a, const Image& b);
int64_t count_differences(const Image& a, const Image& b, double tolerance = 0);

testing::AssertionResult same_bits(const Image& a, const Image& b);

}  // namespace halotile::test
