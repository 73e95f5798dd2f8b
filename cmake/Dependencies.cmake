# The libraries that halotile stands on. scripts/packages.txt names their Debian packages.

find_package(CLI11 2.1 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt 9 REQUIRED)
find_package(Freetype REQUIRED)
find_package(GDAL CONFIG REQUIRED)  # Asked for a version, it would take no later one.
if(GDAL_VERSION VERSION_LESS 3.6)
  message(FATAL_ERROR "halotile needs GDAL 3.6 or later, and found ${GDAL_VERSION}")
endif()
find_package(ICU REQUIRED uc)
find_package(JPEG REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(TBB 2021 REQUIRED)
find_package(Threads REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(Deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(Heif REQUIRED IMPORTED_TARGET libheif>=1.15)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy>=1.0)
pkg_check_modules(Isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(Lcms REQUIRED IMPORTED_TARGET lcms2)
pkg_check_modules(Minizip REQUIRED IMPORTED_TARGET minizip)
pkg_check_modules(Webp REQUIRED IMPORTED_TARGET libwebp libwebpmux)
pkg_check_modules(Zstd REQUIRED IMPORTED_TARGET libzstd)

# LibRaw's pkg-config file would have halotile link OpenMP and its C++ library, which only LibRaw needs.
find_path(HALOTILE_LIBRAW_INCLUDE libraw/libraw.h REQUIRED)
find_library(HALOTILE_LIBRAW raw_r REQUIRED)

# cpp-httplib is a compiled library on Debian, and a header alone on conda-forge.
find_package(httplib CONFIG QUIET)
if(NOT httplib_FOUND)
  pkg_check_modules(Httplib REQUIRED IMPORTED_TARGET cpp-httplib>=0.11.4)
  add_library(httplib::httplib ALIAS PkgConfig::Httplib)
endif()

# The folder with leaflet.js and leaflet.css, which are built into the viewer's page.
find_path(HALOTILE_LEAFLET leaflet.css REQUIRED PATHS ENV HALOTILE_LEAFLET /usr/share/javascript/leaflet
  NO_CMAKE_FIND_ROOT_PATH)

# The typeface of previews, which is built in.
find_file(HALOTILE_FONT DejaVuSans.ttf REQUIRED PATHS ${CMAKE_PREFIX_PATH} ENV CONDA_PREFIX /usr /usr/local
  PATH_SUFFIXES fonts share/fonts/truetype/dejavu share/fonts/dejavu-sans-fonts share/fonts/dejavu
    share/fonts/TTF)
