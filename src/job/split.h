// Splits one job among processes that see the same files. One process plans the job, any process
// can compute a piece, and one joins the pieces. A piece is a window of whole blocks in the
// output's own encoding, so joining copies bytes without decoding them.
#pragma once

#include "src/job/run.h"

namespace halotile {

// The arguments of a split job. Every process must be given the same ones, except for devices and
// budgets.
struct SplitCall {
  Recipe recipe;
  std::string input;
  std::string output;
  Options options;
};

struct Split {
  Summary summary;           // The summary of the plan.
  std::string agreement;     // The survey's values and the tile sizes, which every worker must use.
  std::vector<Rect> pieces;  // Empty if the input has several pages.
};

// Plans the job and cuts it into pieces of about `side` pixels a side. The pieces depend only on
// the job, so a later attempt finds the ones that are already done.
Split plan_split(const SplitCall& call, std::optional<int64_t> side);

// Computes one piece. Does nothing if the piece is already complete, and resumes from its journal
// if it was begun.
void make_piece(const SplitCall& call, const std::string& agreement, const Rect& piece);

// Joins the pieces into the output, commits it, and removes the pieces. If the job needs the whole
// image, this runs its second half (halves.h), and returns the summary of that.
std::optional<Summary> join_pieces(const SplitCall& call, const std::string& agreement,
                                   const std::vector<Rect>& pieces);

}  // namespace halotile
