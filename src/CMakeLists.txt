# These loop over pixels.
set_source_files_properties(measure/percentiles.cpp preview/display.cpp preview/picture.cpp survey/examine.cpp
  survey/fill_survey.cpp survey/hot_pixels.cpp survey/trials.cpp view/pyramid.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

sources_in(sources apply batch destination job measure operations recipe survey)
add_library(halotile_jobs STATIC ${sources})
target_link_libraries(halotile_jobs PUBLIC halotile_tiling PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(halotile_jobs PRIVATE ${HALOTILE_GLUE})

sources_in(sources preview)
add_library(halotile_preview STATIC ${sources})
target_link_libraries(halotile_preview PUBLIC halotile_jobs PRIVATE Freetype::Freetype)
target_compile_definitions(halotile_preview PRIVATE HALOTILE_FONT="${HALOTILE_FONT}")
target_compile_options(halotile_preview PRIVATE ${HALOTILE_GLUE})

sources_in(sources report)
add_library(halotile_report STATIC ${sources})
target_link_libraries(halotile_report PUBLIC halotile_preview nlohmann_json::nlohmann_json)
target_compile_options(halotile_report PRIVATE ${HALOTILE_GLUE})

sources_in(sources view)
add_library(halotile_view STATIC ${sources})
target_link_libraries(halotile_view PUBLIC halotile_report PRIVATE httplib::httplib OpenSSL::Crypto)
target_compile_options(halotile_view PRIVATE ${HALOTILE_GLUE})
file(GLOB page_files CONFIGURE_DEPENDS view/page/*)
set_source_files_properties(view/page_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON OBJECT_DEPENDS "${page_files}"
  COMPILE_DEFINITIONS "HALOTILE_PAGE=\"${CMAKE_CURRENT_SOURCE_DIR}/view/page\";HALOTILE_LEAFLET=\"${HALOTILE_LEAFLET}\"")

sources_in(sources cli EXCEPT cli/main.cpp)
add_library(halotile_cli STATIC ${sources})
target_link_libraries(halotile_cli PUBLIC halotile_view CLI11::CLI11)
target_compile_options(halotile_cli PRIVATE ${HALOTILE_GLUE})

add_executable(halotile cli/main.cpp)
target_link_libraries(halotile PRIVATE halotile_cli)
target_compile_options(halotile PRIVATE ${HALOTILE_GLUE})

# The public library. It exports what include/ declares, and nothing else.
add_library(halotile_library SHARED api/api.cpp)
target_include_directories(halotile_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(halotile_library PUBLIC cxx_std_20)
target_compile_options(halotile_library PRIVATE ${HALOTILE_GLUE})
target_link_libraries(halotile_library PRIVATE halotile_report)
target_link_options(halotile_library PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
set_target_properties(halotile_library PROPERTIES OUTPUT_NAME halotile EXPORT_NAME halotile
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(HALOTILE_PYTHON)
  add_subdirectory(python)
endif()
