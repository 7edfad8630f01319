// The first bytes by which formats and encodings are known.
#pragma once

#include <tensorloader/core/text.hpp>

#include <string_view>

namespace tensorloader::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr std::string_view megatron_magic = "MMIDIDX";
inline constexpr std::string_view dos_end_of_file = "\x1a"; ///< Old tools end a text file with it.

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }
inline bool is_zip(std::string_view bytes) { return bytes.starts_with("PK\3\4"); }
inline bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"); }

} // namespace tensorloader::detail
