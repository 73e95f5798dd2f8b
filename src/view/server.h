// Serves the viewer's page on 127.0.0.1, to whoever has its address.
//
// Every path begins with a random token. The page's questions are POST requests with a JSON body.
// An answer is a line of JSON, and then a picture if the line gives a `picture` size. Each pixel is
// a grey byte, or a red, a green and a blue one. A question is cancelled by closing its connection.
#pragma once

#include "src/view/viewer.h"

namespace halotile::view {

struct Addresses {
  std::string page;
  // Leads to the page once, and then no more. Other users of a machine can read a browser's command
  // line, so the page's own address must not be on it.
  std::string single_use;
};

// Calls `on_listening`, and then serves until `stop` is requested. Port 0 takes any free one.
// Throws a JobError if the port cannot be had.
void serve(Viewer& viewer, int port, const std::stop_token& stop,
           const std::function<void(const Addresses&)>& on_listening);

}  // namespace halotile::view
