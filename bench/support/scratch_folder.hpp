// A folder to deploy plugins in, and what the process has mapped from it.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace support {

namespace fs = std::filesystem;

inline std::string read_file(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream{path, std::ios::binary}.rdbuf();
  return bytes.str();
}

// In place: the file keeps its inode.
inline void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file{path, std::ios::binary};
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
}

inline std::vector<fs::path> names_in(const fs::path& folder) {
  std::vector<fs::path> names;
  for (const auto& file : fs::directory_iterator{folder}) names.push_back(file.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

// How many of the process's mappings have `text` in their line. Zero on systems without /proc.
inline int mappings_with(std::string_view text) {
  std::ifstream maps{"/proc/self/maps"};
  int count = 0;
  for (std::string line; std::getline(maps, line);) count += line.find(text) != std::string::npos ? 1 : 0;
  return count;
}

class scratch_folder {
 public:
  scratch_folder() {
    std::random_device random;
    do {
      path_ = fs::canonical(fs::temp_directory_path()) / ("holdfast_plugins_" + std::to_string(random()));
    } while (!fs::create_directory(path_));
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] int mappings() const { return mappings_with(path_.filename().string()); }

 private:
  fs::path path_;
};

}  // namespace support
