// What a program of halotile's does for its whole process: signals, malloc, errors, exit status.
#pragma once

#include <functional>
#include <stop_token>
#include <string_view>

namespace halotile::cli {

// Runs `body`, whose token is stopped by SIGINT, SIGTERM or SIGHUP, and reports what it throws.
// Returns 0 if it returned, 1 if a job failed, 2 for a wrong call, or 128 plus the signal.
int run_program(std::string_view name, const std::function<void(const std::stop_token&)>& body);

// Prints "NAME: message" on stderr, with any control characters in it made harmless.
void print_message(std::string_view message);

}  // namespace halotile::cli
