// The operations and the commands as they are declared, from which scripts/generate writes the
// Python functions and the reference page.
#pragma once

#include <string>

namespace halotile::python {

std::string declarations_to_json();

}  // namespace halotile::python
