// libjpeg's state for compressing or decompressing, with its errors as exceptions.
#pragma once

#include <cstdio>
// jpeglib.h needs FILE.
#include <jpeglib.h>

#include <array>
#include <functional>
#include <string>

namespace halotile {

template <typename State>
class JpegState {
 public:
  // It is given libjpeg's message, and must throw unless that is only a warning.
  using OnTrouble = std::function<void(const std::string& message, bool is_warning)>;

  explicit JpegState(OnTrouble on_trouble) : on_trouble_(std::move(on_trouble)) {
    state.err = jpeg_std_error(&errors_);
    state.client_data = &on_trouble_;
    errors_.error_exit = [](j_common_ptr failed) { report(failed, false); };
    errors_.emit_message = [](j_common_ptr troubled, int level) {
      if (level < 0) report(troubled, true);
    };
    if constexpr (std::is_same_v<State, jpeg_compress_struct>) {
      jpeg_create_compress(&state);
    } else {
      jpeg_create_decompress(&state);
    }
  }
  ~JpegState() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }
  JpegState(const JpegState&) = delete;
  JpegState& operator=(const JpegState&) = delete;

  State state{};

 private:
  static void report(j_common_ptr troubled, bool is_warning) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    troubled->err->format_message(troubled, message.data());
    (*static_cast<OnTrouble*>(troubled->client_data))(message.data(), is_warning);
  }

  OnTrouble on_trouble_;
  jpeg_error_mgr errors_{};
};

}  // namespace halotile
