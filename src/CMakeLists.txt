add_library(halotile_jobs STATIC
  collar.cpp
  compare.cpp
  job.cpp
  job_record.cpp
  options.cpp
  parameter.cpp
  percentiles.cpp
  recipe.cpp
  resources.cpp
  operations/blur.cpp
  operations/denoise.cpp
  operations/list.cpp)
target_link_libraries(halotile_jobs PUBLIC halotile_tiling PRIVATE nlohmann_json::nlohmann_json)

add_library(halotile_cli STATIC
  cli/flags.cpp
  cli/process.cpp
  cli/progress_bar.cpp
  cli/report.cpp
  cli/report_json.cpp)
target_link_libraries(halotile_cli PUBLIC halotile_jobs CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(halotile cli/main.cpp)
target_link_libraries(halotile PRIVATE halotile_cli)
