// The files of the viewer's page, which are built into the program.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace halotile::view {

struct PageFile {
  const char* type;  // As in a Content-Type header.
  std::string_view bytes;
};

// The keys are the files' names. The page itself has the empty name.
const std::map<std::string, PageFile>& page_files();

}  // namespace halotile::view
