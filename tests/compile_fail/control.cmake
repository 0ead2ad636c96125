# Precompiles the includes that SOURCE starts with, as HEADER, and then requires that SOURCE compiles with no case.
# COMPILE is the compiler and its flags. The cases then parse only the file itself, and see nothing that it does not.
file(READ ${SOURCE} text)
string(REGEX MATCH "^((//[^\n]*|#include <[^\n]*)?\n)*" includes "${text}")
file(WRITE ${HEADER} "${includes}")
file(REMOVE ${HEADER}.gch)
set(precompile ${COMPILE})
list(REMOVE_ITEM precompile -fsyntax-only)
execute_process(COMMAND ${precompile} -x c++-header ${HEADER} -o ${HEADER}.gch COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${COMPILE} -include ${HEADER} ${SOURCE} COMMAND_ERROR_IS_FATAL ANY)
