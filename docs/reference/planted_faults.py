"""Plants one fault of each kind in a copy of the headers, and requires the reference's build to fail and name each.

    planted_faults.py <doxygen> <version> <include folder>
"""
import pathlib
import shutil
import subprocess
import sys
import tempfile

HEADER = """\
// A header with faults.
#define PLANTED_MACRO(x) x

namespace holdfast {

class planted_class {};
enum class planted_enum {};
using planted_alias = int;
inline constexpr int planted_constant = 0;
void planted_function();

template <class T>
concept planted_concept = true;

#if defined(SOME_OPTION)
void planted_under_a_condition();
#endif

// This is not a documentation comment.
template <class T>
  requires std::integral<T>
void planted_with_a_constraint(T);

/// Documented.
enum class choice {
  first,  ///< Documented.
  planted_enumerator,
};

/// Documented.
class holder : public detail::planted_base {
  using planted_private_type = int;

 public:
  /// Documented.
  void call();
  void call(int planted_overload);
  int planted_field;
  struct planted_nested {};
  friend void planted_friend(holder) {}

  /// Documented.
  planted_private_type get();
};

/// Documented.
detail::planted_result make();

/// Documented.
template <class T>
  requires detail::planted_constraint<T>
void take(T);

/// See @ref planted_link.
void linked();

}  // namespace holdfast
"""

UNDOCUMENTED = ["PLANTED_MACRO", "planted_class", "planted_enum ", "planted_alias", "planted_constant",
                "planted_function", "planted_concept", "planted_under_a_condition", "planted_with_a_constraint",
                "planted_enumerator", "planted_overload", "planted_field", "planted_nested", "planted_friend"]
EXPECTED = [(name, "has no comment") for name in UNDOCUMENTED] + [
    ("planted_base", "has no page"), ("planted_result", "shows detail::"), ("planted_constraint", "shows detail::"),
    ("planted_private_type", "shows the private"), ("planted_link", "warning")]


def main(doxygen, version, include):
    with tempfile.TemporaryDirectory() as folder:
        copy = pathlib.Path(shutil.copytree(include, pathlib.Path(folder, "include")))
        (copy / "holdfast" / "planted.hpp").write_text(HEADER)
        script = pathlib.Path(__file__).with_name("build.py")
        command = [sys.executable, "-B", script, doxygen, version, copy, folder]
        build = subprocess.run(command, capture_output=True, text=True)
    lines = build.stderr.splitlines()
    missed = [name for name, fault in EXPECTED if not any(name in line and fault in line for line in lines)]
    if missed or build.returncode == 0:
        sys.exit(f"{build.stderr}\nThe build gave status {build.returncode}, and missed: {missed}")
    print(f"All {len(EXPECTED)} faults were found.")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
