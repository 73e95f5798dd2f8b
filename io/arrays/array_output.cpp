#include "io/arrays/array_output.h"

#include <fcntl.h>
#include <algorithm>
#include <cmath>

#include "core/bytes.h"
#include "core/error.h"
#include "core/text.h"
#include "io/arrays/array_frame.h"
#include "io/disk/anywhere.h"
#include "io/disk/file.h"
#include "io/disk/names.h"
#include "io/write/trial_copy.h"

namespace halotile {
namespace {

// GDAL shows some netCDF arrays from their last row to their first, by rules that differ between
// its versions. This compares its rows with the array's until they tell.
bool is_shown_flipped(const ArraySource& source) {
  const Container container = Container::open(source.container);
  const MdArray array = container.array_at(source.array);
  const Dataset image = open_dataset(source.image);
  const auto [width, height] = size_of_dataset(image.get());
  const MdType type = own(GDALExtendedDataTypeCreate(GDT_Float64));
  std::vector<GUInt64> start(source.leading.size() + 2);
  std::vector<size_t> counts(start.size(), 1);
  counts.back() = width;
  // The array's row, the image's, and the image's opposite one.
  std::array<std::vector<double>, 3> rows;
  rows.fill(std::vector<double>(width));
  for (int band = 0; band < GDALGetRasterCount(image.get()); ++band) {
    for (int64_t i = std::ssize(source.leading), rest = band; i-- > 0; rest /= source.leading[i])
      start[i] = rest % source.leading[i];
    for (int64_t y = 0; y < height; ++y) {
      start.end()[-2] = y;
      bool is_read = GDALMDArrayRead(array.get(), start.data(), counts.data(), nullptr, nullptr,
                                     type.get(), rows[0].data(), nullptr, 0) != FALSE;
      for (const int side : {1, 2}) {
        is_read =
            is_read && GDALRasterIO(GDALGetRasterBand(image.get(), band + 1), GF_Read, 0,
                                    side == 1 ? y : height - 1 - y, width, 1, rows.at(side).data(),
                                    width, 1, GDT_Float64, 0, 0) == CE_None;
      }
      if (!is_read)
        throw DamageError("{}: cannot be read: {}", source.container, CPLGetLastErrorMsg());
      int64_t lead = 0;
      for (int64_t x = 0; x < width; ++x) {
        if (rows[0][x] == source.nodata) continue;
        lead += (rows[0][x] == rows[2][x] ? 1 : 0) - (rows[0][x] == rows[1][x] ? 1 : 0);
      }
      if (lead != 0) return lead > 0;
    }
  }
  return false;
}

// Moves values from the staging file into an array, a few whole chunks at a time.
template <typename T>
class ValueWriter {
 public:
  ValueWriter(const MdArray& array, GDALDatasetH staging, const Encoding& encoding, bool is_flipped)
      : array_(array),
        staging_(staging),
        encoding_(encoding),
        is_flipped_(is_flipped),
        steps_(block_of(array)) {
    for (const MdDimension& dimension : dimensions_of(array))
      sizes_.push_back(GDALDimensionGetSize(dimension.get()));
    size_t bytes = sizeof(T);
    for (GUInt64& step : steps_) bytes *= step = std::max<GUInt64>(step, 1);
    for (const size_t axis : {sizes_.size() - 1, sizes_.size() - 2}) {
      const GUInt64 times =
          std::clamp<GUInt64>(4_MiB / bytes, 1, (sizes_[axis] + steps_[axis] - 1) / steps_[axis]);
      steps_[axis] *= times;
      bytes *= times;
    }
  }

  // Readers would take a value outside the valid range for missing.
  void hold_within(const MissingValues& missing) {
    lowest_ = static_cast<T>(nearest_value(encoding_.type, missing.least));
    highest_ = static_cast<T>(nearest_value(encoding_.type, missing.most));
  }

  void write(const std::function<void(double)>& progress) {
    const auto total = static_cast<double>(GDALMDArrayGetTotalElementsCount(array_.get()));
    std::vector<GUInt64> start(sizes_.size());
    double done = 0;
    do {
      done += static_cast<double>(write_block(start));
      progress(done / total);
    } while (advance(start, steps_, sizes_, start.size()));
    update_actual_range();
  }

 private:
  // Steps the first `axes` entries of an index, the last of them fastest. Returns false at the end.
  template <typename Limits>
  static bool advance(std::vector<GUInt64>& index, const std::vector<GUInt64>& steps,
                      const Limits& limits, size_t axes) {
    while (axes-- > 0) {
      index[axes] += steps[axes];
      if (index[axes] < limits[axes]) return true;
      index[axes] = 0;
    }
    return false;
  }

  size_t write_block(const std::vector<GUInt64>& start) {
    const size_t leading = sizes_.size() - 2;
    std::vector<size_t> counts(sizes_.size());
    for (size_t i = 0; i < counts.size(); ++i)
      counts[i] = std::min(steps_[i], sizes_[i] - start[i]);
    const auto width = static_cast<int>(counts.back());
    const auto height = static_cast<int>(counts[leading]);
    const auto top =
        static_cast<int>(is_flipped_ ? sizes_[leading] - start[leading] - height : start[leading]);
    values_.clear();
    std::vector<GUInt64> within(sizes_.size());
    const std::vector<GUInt64> ones(sizes_.size(), 1);
    do {
      GUInt64 band = 0;
      for (size_t i = 0; i < leading; ++i) band = band * sizes_[i] + start[i] + within[i];
      values_.resize(values_.size() + size_t{1} * width * height);
      T* last_row = &values_.back() + 1 - width;
      const GSpacing row = sizeof(T) * width;
      if (GDALRasterIOEx(GDALGetRasterBand(staging_, static_cast<int>(band) + 1), GF_Read,
                         static_cast<int>(start.back()), top, width, height,
                         is_flipped_ ? last_row : last_row - size_t{1} * width * (height - 1),
                         width, height, gdal_type(encoding_.type), sizeof(T),
                         is_flipped_ ? -row : row, nullptr) != CE_None) {
        return 0;
      }
    } while (advance(within, ones, counts, leading));

    const bool has_nodata = encoding_.nodata[0].has_value();
    const auto nodata = static_cast<T>(encoding_.nodata[0].value_or(0));
    for (T& value : values_) {
      if ((has_nodata && value == nodata) || std::isnan(static_cast<double>(value))) continue;
      value = std::clamp(value, lowest_, highest_);
      least_ = std::min(least_, value);
      most_ = std::max(most_, value);
    }
    // The bits go as they are, since netCDF may store unsigned values in a signed type. GDAL 3.6
    // shows signed bytes as 16 bits.
    const bool widens = GDALGetDataTypeSizeBytes(numeric_type_of(array_)) != sizeof(T);
    const std::vector<std::int16_t> wide(values_.begin(), widens ? values_.end() : values_.begin());
    GDALMDArrayWrite(array_.get(), start.data(), counts.data(), nullptr, nullptr,
                     own(GDALMDArrayGetDataType(array_.get())).get(),
                     widens ? static_cast<const void*>(wide.data()) : values_.data(), nullptr, 0);
    return values_.size();
  }

  void update_actual_range() const {
    const MdAttribute range = attribute_of(array_, "actual_range");
    if (numbers_in(range).size() != 2 || least_ > most_) return;
    int has_scale = 0;
    const double scale = GDALMDArrayGetScale(array_.get(), &has_scale);
    std::array ends = {static_cast<double>(least_), static_cast<double>(most_)};
    for (double& end : ends)
      end = end * (has_scale != 0 ? scale : 1) + GDALMDArrayGetOffset(array_.get(), nullptr);
    std::ranges::sort(ends);
    GDALAttributeWriteDoubleArray(range.get(), ends.data(), ends.size());
  }

  MdArray array_;
  GDALDatasetH staging_;
  const Encoding& encoding_;
  bool is_flipped_;
  std::vector<GUInt64> sizes_;
  std::vector<GUInt64> steps_;
  std::vector<T> values_;
  T lowest_ = std::numeric_limits<T>::lowest();
  T highest_ = std::numeric_limits<T>::max();
  T least_ = std::numeric_limits<T>::max();
  T most_ = std::numeric_limits<T>::lowest();
};

// Copies the input's file, or its store without the array's own chunks.
Container copy_container(const ArraySource& source, const std::filesystem::path& path,
                         const Target& target) {
  const std::string chunks = source.array.substr(1) + '/';
  copy_to_disk(source.container, path, target.path, [&](const std::filesystem::path& file) {
    return !file.native().starts_with(chunks) || file.filename().native().starts_with(".z") ||
           file.filename() == "zarr.json";
  });
  return Container::open(path, true);
}

Container create_container(const std::filesystem::path& path, const Target& target) {
  CreationOptions options;
  if (target.copy_options->contains("FORMAT"))
    options["FORMAT"] = target.copy_options->at("FORMAT");
  const GdalScope gdal;
  Container made(GDALCreateMultiDimensional(GDALGetDriverByName(target.driver.c_str()),
                                            path.c_str(), nullptr,
                                            to_list(as_pairs(options)).List()));
  gdal.check(target.path.string() + ": cannot be written", made.root != nullptr);
  return made;
}

// GDAL writes a store's metadata in UTF-8, and zarr-python 2 reads only ASCII.
void escape_metadata(const std::filesystem::path& store, const Target& target) {
  for (const std::filesystem::path path : files_within(store)) {
    if (!path.filename().native().starts_with(".z")) continue;
    const std::string text = read_text_file(path);
    std::string escaped;
    for (const char32_t c : characters_of(text)) {
      const auto code = static_cast<std::uint32_t>(c);
      if (code < 0x80) {
        escaped += static_cast<char>(code);
      } else if (code < 0x10000) {
        escaped += fmt::format("\\u{:04x}", code);
      } else {
        escaped +=
            fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (code >> 10U), 0xDC00 + (code & 0x3FFU));
      }
    }
    if (escaped != text) File(path, O_WRONLY | O_TRUNC, target.path).write(0, escaped);
  }
}

// Returns whether the result's bands lie along the source's leading dimensions, or are merged.
bool fits_dimensions(const ArraySource& source, int bands) {
  int64_t all = 1;
  for (const int64_t size : source.leading) all *= size;
  if (source.bands.empty() || bands != std::ssize(source.bands)) return bands == all || bands == 1;
  return std::ranges::count_if(source.leading, [](int64_t size) { return size > 1; }) == 1;
}

bool is_same_mark(const Encoding& encoding, const std::optional<PixelValue>& nodata) {
  const std::optional<PixelValue>& own = encoding.nodata[0];
  return encoding.untagged || !own || std::isnan(*own) ||
         (nodata && own == as_stored(encoding.type, *nodata));
}

}  // namespace

ArrayPlan plan_array(const Input& input, const Result& result, Target& target) {
  const Encoding& encoding = target.blocks.encoding;
  Description& description = target.description;
  if (encoding.alpha) refuse_format(target, "cannot hold alpha", "leave it out with --bands");
  for (const BandDescription& band : description.bands) {
    if (band.scale != description.bands[0].scale || band.offset != description.bands[0].offset)
      refuse_format(target, "has one scale and offset for all bands", "write a .tif");
  }

  ArrayPlan plan{.is_derived = result.derived};
  size_t block_bytes = kArrayChunk * kArrayChunk * size_of(encoding.type);
  if (input.array && result.part && fits_dimensions(*input.array, encoding.bands())) {
    const ArraySource& source = plan.source.emplace(*input.array);
    plan.part = *result.part;
    // A store that is nothing but an array has no place for the record.
    plan.replaces_values =
        target.driver == input.driver && !result.derived && !target.recoding &&
        plan.part.size() == input.size && source.bands.empty() &&
        encoding.type == input.layers.encoding.type && is_same_mark(encoding, source.nodata) &&
        target.copy_options->empty() &&
        !(is_store(source.container) && exists_anywhere(source.container + "/.zarray"));
    size_t own_bytes = size_of(encoding.type);
    for (const int64_t side : source.block) own_bytes *= std::max<int64_t>(side, 1);
    block_bytes = std::max(block_bytes, own_bytes);
  } else {
    const auto& to_map = description.geotransform;
    if (to_map && ((*to_map)[2] != 0 || (*to_map)[4] != 0)) description.geotransform.reset();
    if (input.description.georeferenced() && !description.geotransform) {
      add_warning(target.notes, "georeferencing-lost",
                  "{} does not keep all of the georeferencing; a .tif does", target.driver);
    }
  }
  if (input.array && !plan.source) {
    add_warning(target.notes, "dimensions-lost",
                "the result does not fit the input's dimensions, so the output has plain bands");
  }
  plan.memory = 64_MiB + 6 * block_bytes;
  return plan;
}

void write_array(const std::filesystem::path& staging, const std::filesystem::path& path,
                 const Target& target, const std::function<void(double)>& progress) {
  const ArrayPlan& plan = target.array.value();
  const GdalScope gdal;
  const bool is_flipped = plan.source && is_shown_flipped(*plan.source);
  {
    const Container made = plan.replaces_values ? copy_container(*plan.source, path, target)
                                                : create_container(path, target);
    MdArray values;
    if (plan.replaces_values) {
      values = made.array_at(plan.source->array);
    } else if (plan.source) {
      const int64_t rows = size_of_dataset(open_dataset(plan.source->image).get()).height;
      values = inherit_frame(made, target, is_flipped ? rows - plan.part.bottom() : plan.part.y);
    } else {
      values = make_frame(made, target);
    }
    gdal.check(target.path.string() + ": cannot be written", values != nullptr);
    if (const std::string record = target.description.item(kJobRecordItem); !record.empty())
      set_text(made.root, kJobRecordItem, record);
    const Dataset pixels = open_dataset(staging);
    visit_type(target.blocks.encoding.type, [&]<typename T>(T) {
      ValueWriter<T> writer(values, pixels.get(), target.blocks.encoding, is_flipped);
      const auto has = [&](const char* name) { return attribute_of(values, name) != nullptr; };
      if (plan.source && (has("valid_range") || has("valid_min") || has("valid_max")))
        writer.hold_within(plan.source->missing);
      writer.write(progress);
    });
  }
  gdal.check(target.path.string() + ": cannot be written");
  if (is_store(path)) escape_metadata(path, target);
}

}  // namespace halotile
