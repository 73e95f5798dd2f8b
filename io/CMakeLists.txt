sources_in(sources .)
add_library(halotile_io STATIC ${sources})
target_link_libraries(halotile_io
  PUBLIC halotile_core
  PRIVATE ${CMAKE_DL_LIBS} ${HALOTILE_LIBRAW} GDAL::GDAL JPEG::JPEG OpenSSL::Crypto TIFF::TIFF TBB::tbb PkgConfig::Deflate
    PkgConfig::Heif PkgConfig::Isal PkgConfig::Lcms PkgConfig::Minizip PkgConfig::Webp PkgConfig::Zstd ZLIB::ZLIB)
target_include_directories(halotile_io SYSTEM PRIVATE ${HALOTILE_LIBRAW_INCLUDE})
