// A program that gave ids a hash and printers of its own still compiles, and still gets its own.
#include <holdfast/entry_id.hpp>
#include <sstream>

template <>
struct std::hash<holdfast::entry_id> {
  std::size_t operator()(const holdfast::entry_id& /*id*/) const noexcept { return 7; }
};

// It takes a view, so an entry_id reaches it only through a conversion.
std::ostream& operator<<(std::ostream& stream, holdfast::id_view id) { return stream << id.name; }

namespace generic {
template <class Stream>
Stream& operator<<(Stream& stream, holdfast::id_view /*id*/) {
  stream.put('!');
  return stream;
}

void print(std::ostream& stream, const holdfast::entry_id& id) { stream << id; }
}  // namespace generic

#if defined(__cpp_lib_format)
template <class Char>
struct std::formatter<holdfast::entry_id, Char> : std::formatter<std::string, Char> {
  auto format(const holdfast::entry_id& id, auto& context) const {
    return std::formatter<std::string, Char>::format(id.name, context);
  }
};
#endif

int main() {
  const holdfast::entry_id id{"h264", "1.2"};
  std::ostringstream text;
  text << id << holdfast::id_view{id};
  generic::print(text, id);
#if defined(__cpp_lib_format)
  if (std::format("{}", id) != "h264") return 1;
#endif
  return std::hash<holdfast::entry_id>{}(id) == 7 && text.str() == "h264h264!" ? 0 : 1;
}
