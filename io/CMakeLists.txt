add_library(halotile_io STATIC
  codecs.cpp
  cog_writer.cpp
  description.cpp
  encoded_blocks.cpp
  exif.cpp
  file.cpp
  file_kinds.cpp
  formats.cpp
  gdal.cpp
  gdal_reader.cpp
  halve.cpp
  huffman_deflate.cpp
  input.cpp
  journal.cpp
  matrix_text.cpp
  memory_image.cpp
  name_list.cpp
  output.cpp
  palette_reader.cpp
  photo_segments.cpp
  placement.cpp
  png_format.cpp
  png_reader.cpp
  png_writer.cpp
  point_file.cpp
  pyramid.cpp
  read_traits.cpp
  reduced_copy.cpp
  scratch_space.cpp
  scratch_store.cpp
  sheets.cpp
  stamp.cpp
  target.cpp
  tiff_directory.cpp
  tiff_file.cpp
  tiff_options.cpp
  tiff_reader.cpp
  tiff_samples.cpp
  tiff_writer.cpp
  verify.cpp
  vrt_sources.cpp
  work_folder.cpp)
target_link_libraries(halotile_io
  PUBLIC halotile_core
  PRIVATE ${CMAKE_DL_LIBS} GDAL::GDAL TIFF::TIFF TBB::tbb PkgConfig::Deflate PkgConfig::Isal
    PkgConfig::Minizip PkgConfig::Zstd)
halotile_precompile(halotile_io)
