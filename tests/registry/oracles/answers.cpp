// Gives holdfast's answers to compare.py. A question is a line with tabs between a kind, a subject and versions.
//
// "order" compares the subject, a version, with each: <, = or >. "range" and "pre", which is with_pre_releases, give 1
// or 0 for each version alone, and then the index of the one that a lookup among all of them finds, or -1.
#include <holdfast/registry.hpp>
#include <iostream>
#include <sstream>
#include <string>

namespace {

char order_of(const std::string& left, const std::string& right) {
  const auto order = holdfast::detail::compare_precedence(left, right);
  if (std::is_eq(order)) return '=';
  return std::is_lt(order) ? '<' : '>';
}

std::string matches(const std::string& range, bool with_pre_releases, std::istream& versions) {
  holdfast::status outcome;
  holdfast::version_query query = holdfast::newest(outcome, "a", range);
  if (!outcome.ok()) return outcome.message();
  if (with_pre_releases) query = query.with_pre_releases();
  std::string answer;
  holdfast::registry<int> all;
  for (std::string version; versions >> version;) {
    holdfast::registry<int> alone;
    alone.add({"a", version}, 0);
    all.add({"a", version}, static_cast<int>(answer.size()));
    answer += alone.contains(query) ? '1' : '0';
  }
  const auto found = all.find(query);
  return answer.append(" ").append(std::to_string(found ? *found : -1));
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream fields{line};
    std::string kind;
    std::string subject;
    std::getline(std::getline(fields, kind, '\t'), subject, '\t');
    if (kind == "order") {
      for (std::string version; fields >> version;) std::cout << order_of(subject, version);
    } else {
      std::cout << matches(subject, kind == "pre", fields);
    }
    std::cout << '\n';
  }
}
