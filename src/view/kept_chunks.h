// Keeps decoded chunks between the viewer's many small jobs. A JPEG or a PNG would otherwise be
// decoded from its top for each tile.
#pragma once

#include "core/host_buffer.h"
#include "io/read/chunk_reader.h"
#include "src/view/recent.h"

namespace halotile::view {

// Returns a reader that looks in `kept` first, under keys that begin with `name`. Several jobs may
// use it at once, even if `reader` is sequential.
std::shared_ptr<ChunkReader> keeping_chunks(std::shared_ptr<ChunkReader> reader,
                                            Recent<HostBuffer>& kept, std::string name);

}  // namespace halotile::view
