#include "src/view/page_files.h"

// Each file is followed by a zero, and holds none.
#define HALOTILE_PAGE_FILE(name, path)                                 \
  asm(".pushsection .rodata\nhalotile_page_" #name ": .incbin \"" path \
      "\"\n.byte 0\n.popsection");                                     \
  extern "C" [[gnu::visibility("hidden")]] const char halotile_page_##name[]

HALOTILE_PAGE_FILE(index, HALOTILE_PAGE "/index.html");
HALOTILE_PAGE_FILE(style, HALOTILE_PAGE "/style.css");
HALOTILE_PAGE_FILE(main, HALOTILE_PAGE "/main.js");
HALOTILE_PAGE_FILE(ask, HALOTILE_PAGE "/ask.js");
HALOTILE_PAGE_FILE(controls, HALOTILE_PAGE "/controls.js");
HALOTILE_PAGE_FILE(elements, HALOTILE_PAGE "/elements.js");
HALOTILE_PAGE_FILE(stage, HALOTILE_PAGE "/stage.js");
HALOTILE_PAGE_FILE(steps, HALOTILE_PAGE "/steps.js");
HALOTILE_PAGE_FILE(tiles, HALOTILE_PAGE "/tiles.js");
HALOTILE_PAGE_FILE(leaflet, HALOTILE_LEAFLET "/leaflet.js");
HALOTILE_PAGE_FILE(leaflet_style, HALOTILE_LEAFLET "/leaflet.css");

namespace halotile::view {

const std::map<std::string, PageFile>& page_files() {
  constexpr const char* kScript = "text/javascript; charset=utf-8";
  constexpr const char* kStyle = "text/css; charset=utf-8";
  static const std::map<std::string, PageFile> files = {
      {"", {"text/html; charset=utf-8", halotile_page_index}},
      {"style.css", {kStyle, halotile_page_style}},
      {"main.js", {kScript, halotile_page_main}},
      {"ask.js", {kScript, halotile_page_ask}},
      {"controls.js", {kScript, halotile_page_controls}},
      {"elements.js", {kScript, halotile_page_elements}},
      {"stage.js", {kScript, halotile_page_stage}},
      {"steps.js", {kScript, halotile_page_steps}},
      {"tiles.js", {kScript, halotile_page_tiles}},
      {"leaflet.js", {kScript, halotile_page_leaflet}},
      {"leaflet.css", {kStyle, halotile_page_leaflet_style}}};
  return files;
}

}  // namespace halotile::view
