#include "kernels/blind/shake_fit.h"

#include <array>
#include <cmath>
#include <numbers>

#include "kernels/blind/shake_taps.h"

namespace halotile {
namespace {

// The constants were chosen on 42 photos, under random shakes of 7 to 28 pixels.

// The longest shake that an attempt looks for, and how many pictures it takes.
struct Room {
  double length;
  size_t pictures;
};
constexpr auto kRooms = std::to_array<Room>({{16, 1}, {26, 2}, {42, 2}, {68, 3}, {110, 4}});
constexpr double kLongestOverSide = 0.3;

constexpr double kGrowth = std::numbers::sqrt2;  // From one size to the next.
constexpr double kFirstLength = 7;               // The room at the smallest size, at most.
constexpr int64_t kMargin = 6;                   // How far the PSF may spread at one size.

// The cartoon's weight falls from the first value to the last, so that fainter edges join in. Both
// are for a picture whose values have a deviation of kUsualDeviation.
constexpr double kFirstWeight = 6e-3;
constexpr double kLastWeight = 4e-4;
constexpr double kUsualDeviation = 0.2;

// Level 0 is the full size.
double scale_at(int level) { return std::pow(kGrowth, -level); }
int rounds_at(int level) { return level == 0 ? 8 : (level == 1 ? 12 : 25); }

struct Attempt {
  Room room;
  Psf psf;

  int first_level() const {
    return static_cast<int>(std::ceil(std::log(room.length / kFirstLength) / std::log(kGrowth)));
  }
  int64_t side_at(int level) const {
    // A path's centre of mass may be far from its middle, so the last levels allow more.
    const double length = (level <= 2 ? 1.12 : 1) * room.length * scale_at(level);
    return 2 * static_cast<int64_t>(std::ceil(length / 2)) + 3;
  }

  void enter(int level) {
    const int64_t side = side_at(level);
    psf = level == first_level()
              ? enlarged_psf(Psf::normalised({3, 3}, {2, 2, 2, 2, 5, 2, 2, 2, 2}), 1, side, side)
              : enlarged_psf(psf, kGrowth, kMargin, side);
  }

  double weight_at(int level, int round) const {
    const double done = (first_level() - level + static_cast<double>(round) / rounds_at(level)) /
                        (first_level() + 1);
    return kFirstWeight * std::pow(kLastWeight / kFirstWeight, done);
  }
};

// One picture's part in one attempt.
struct Part {
  Attempt* attempt;
  size_t picture;
  Canvas canvas;
  PsfEquations equations;
};

// Returns the attempts that the pictures are large enough for, the longest first.
std::vector<Attempt> attempts_for(std::span<const Size> pictures) {
  std::vector<Attempt> attempts;
  for (Room room : kRooms) {
    const auto is_small = [&](Size size) {
      return kLongestOverSide * static_cast<double>(std::min(size.width, size.height)) <
             room.length;
    };
    const auto allowed = pictures.first(std::min(room.pictures, pictures.size()));
    room.pictures = std::ranges::find_if(allowed, is_small) - allowed.begin();
    if (room.pictures > 0) attempts.insert(attempts.begin(), {room});
  }
  return attempts;
}

// Takes the attempts through all levels, in step.
void advance(std::span<Attempt> attempts, std::span<const GreyPicture> pictures,
             const std::vector<double>& contrasts, const InParallel& in_parallel) {
  for (int level = attempts[0].first_level(); level >= 0; --level) {
    std::vector<Part> parts;
    std::vector<size_t> firsts;
    for (Attempt& attempt : attempts) {
      if (level > attempt.first_level()) break;
      attempt.enter(level);
      firsts.push_back(parts.size());
      for (size_t i = 0; i < attempt.room.pictures; ++i) parts.push_back({&attempt, i});
    }
    // On one thread, since each thread's heap would keep what the earlier levels freed.
    for (size_t i = 0; i < pictures.size(); ++i) {
      const GreyPicture small = pictures[i].shrunk(scale_at(level));
      for (Part& part : parts) {
        if (part.picture == i) part.canvas = Canvas(small, part.attempt->psf.size);
      }
    }
    for (int round = 0; round < rounds_at(level); ++round) {
      in_parallel(parts.size(), [&](size_t i, std::byte* scratch) {
        Part& part = parts[i];
        if (round == 0) part.canvas.make_first_guess();
        const double weight = contrasts[part.picture] * part.attempt->weight_at(level, round);
        part.equations =
            draw_cartoon(part.canvas, part.attempt->psf, static_cast<float>(weight), scratch);
      });
      in_parallel(firsts.size(), [&](size_t i, std::byte* /*scratch*/) {
        PsfEquations& sum = parts[firsts[i]].equations;
        for (size_t k = 1; k < attempts[i].room.pictures; ++k)
          sum.add(parts[firsts[i] + k].equations);
        attempts[i].psf = solve_for_psf(std::move(sum), attempts[i].psf);
      });
    }
  }
}

}  // namespace

ShakeBytes shake_fit_bytes(const std::vector<Size>& pictures, Attempts order) {
  ShakeBytes bytes;
  for (const Attempt& attempt : attempts_for(pictures)) {
    const Size psf{attempt.side_at(0), attempt.side_at(0)};
    size_t own = 0;
    for (const Size size : std::span(pictures).first(attempt.room.pictures)) {
      const Size canvas = Canvas::size_for(size, psf);
      own += sizeof(float) * canvas.area() + canvas.area() / 8 + 10 * sizeof(float) * psf.area();
      bytes.scratch = std::max(bytes.scratch, cartoon_scratch_bytes(canvas));
    }
    const auto count = [&](size_t& total, size_t part) {
      total = order == Attempts::together ? total + part : std::max(total, part);
    };
    count(bytes.shared, own);
    count(bytes.parts, attempt.room.pictures);
  }
  // The pictures, and two copies of one while it is shrunk.
  for (const Size size : pictures) bytes.shared += size.area() * sizeof(float);
  if (!pictures.empty()) bytes.shared += 2 * pictures[0].area() * sizeof(float);
  return bytes;
}

std::vector<Psf> fit_shakes(std::span<const GreyPicture> pictures, Attempts order,
                            const InParallel& in_parallel) {
  std::vector<Size> sizes;
  std::vector<double> contrasts;
  for (const GreyPicture& picture : pictures) {
    sizes.push_back(picture.size);
    contrasts.push_back(std::max(std::sqrt(picture.variance()) / kUsualDeviation, 0.01));
  }
  std::vector<Attempt> attempts = attempts_for(sizes);
  const size_t at_once = order == Attempts::together ? attempts.size() : 1;
  for (size_t first = 0; first < attempts.size(); first += at_once)
    advance(std::span(attempts).subspan(first, at_once), pictures, contrasts, in_parallel);
  std::vector<Psf> found(attempts.size());
  std::ranges::transform(attempts, found.begin(),
                         [](const Attempt& attempt) { return centred_psf(attempt.psf); });
  return found;
}

}  // namespace halotile
