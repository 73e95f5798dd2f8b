// Applies one recipe to many images in one process. Each image is an ordinary job. Several run at
// once, sharing threads, memory and GPU lanes, and a job that fails does not affect the others.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/warning.h"
#include "src/job/options.h"
#include "src/recipe/recipe.h"

namespace halotile {

struct Item {
  // A companion is copied as it is. So is a manifest, but for what it says of the other files.
  enum class Role : std::uint8_t { image, companion, manifest };

  std::string input;
  std::string name;  // The output's path, relative to the --to folder.
  Role role = Role::image;
  std::string product;  // The same for all the files of a product, and empty for a file on its own.
  std::string scene;    // The same for band files that may share a survey.
  std::string band;     // Such as B4, if the name says that.
  std::string format;   // The output's driver, if its extension would not tell.
};

struct Listing {
  std::vector<Item> items;  // Sorted by output name.
  int64_t ignored = 0;
  std::shared_ptr<BucketAccess> buckets = BucketAccess::shared();
};

// The result of processing one input.
struct Outcome {
  enum class Status : std::uint8_t { done, skipped, failed };

  std::string input;
  std::string output;
  Status status = Status::failed;  // In a dry run, the status that a real run would give.
  std::string error;
  Warnings warnings;
  double seconds = 0;
  Recipe recipe;  // The recipe with its values chosen. Has no steps if the input failed.
  std::string device;
  bool on_gpu = false;  // Whether any part of the job ran on a GPU.
  bool copied = false;  // The output is a copy, and not the recipe's result.
};

struct BatchOptions {
  // Selects every `count`th input, counting a product as one. Indices may start from 0 or from 1,
  // as in Slurm's job arrays.
  struct Shard {
    int64_t index = 0;
    int64_t count = 1;
  };

  std::filesystem::path to;
  std::vector<std::string> excludes;
  std::string extension;
  std::vector<std::string> copies;  // Patterns of further files to copy, or just "none".
  bool shared_survey = false;
  bool mosaic = false;
  std::optional<Shard> shard;
  std::function<void(const Outcome&)> on_outcome;  // Called by one thread at a time.

  bool copies_nothing() const { return copies.size() == 1 && copies[0] == "none"; }
};

// An automatic value that is far from the values chosen for the other inputs.
struct Outlier {
  std::string input;
  std::string parameter;
  double value = 0;
  double usual = 0;
};

struct BatchSummary {
  int64_t done = 0;
  int64_t skipped = 0;
  int64_t on_gpu = 0;               // How many of the inputs done used a GPU for any part.
  std::vector<std::string> copies;  // The inputs done that were copied.
  int64_t warned = 0;
  int64_t ignored = 0;  // The number of files that are neither images nor part of a product.
  std::vector<std::pair<std::string, std::string>> failures;  // Each failed input and its error.
  std::vector<Outlier> outliers;
  std::optional<Recipe> shared;
  std::filesystem::path report;
  bool dry_run = false;
  double seconds = 0;
  size_t peak_memory = 0;
};

// Lists a batch's inputs and names their outputs. `inputs` may hold files, folders, globs and
// @LISTs. Throws a UsageError if outputs would clash.
Listing list_batch(const Recipe& recipe, const std::vector<std::string>& inputs,
                   const BatchOptions& batch, const Options& options);

// Runs the batch. The failure of one input is recorded in the summary; only errors that affect all
// the inputs are thrown.
BatchSummary run_batch(const Recipe& recipe, Listing listing, const BatchOptions& batch,
                       const Options& options);

}  // namespace halotile
