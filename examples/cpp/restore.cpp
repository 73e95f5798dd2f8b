// Denoises one image with the installed library: restore IN OUT [RECIPE]
#include <halotile/halotile.h>

#include <iostream>

int main(int argc, char** argv) try {
  using namespace halotile::literals;
  if (argc < 3 || argc > 4) {
    std::cerr << "usage: restore IN OUT [RECIPE]\n";
    return 2;
  }
  const auto show = [](std::string_view phase, double share) {
    std::cerr << '\r' << phase << ' ' << static_cast<int>(100 * share) << "% ";
  };
  const halotile::Summary done = halotile::run(argc > 3 ? argv[3] : "denoise", argv[1], argv[2],
                                               {.memory = 512_MiB, .on_progress = show});
  std::cerr << '\n';
  for (const std::string& warning : done.warnings) std::cerr << "warning: " << warning << '\n';
  std::cout << done.recipe << " took " << done.seconds << " s on " << done.device << '\n';
} catch (const halotile::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
