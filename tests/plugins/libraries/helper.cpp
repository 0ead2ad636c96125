// An ordinary library, on which one plugin depends.
// The plugin has it too, as it would a template's instance, so on ELF this library is bound to the plugin's.
#include "weak_function.hpp"

extern "C" int helper_build() {
  // The tests make other versions by changing the digit in the file.
  static volatile char build[] = "@build@2";
  return (build[7] - '0') * hundred();
}
