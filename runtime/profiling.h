/* Inlined calls would hide from a profiling tool, so inlining stops when there is one. */
#ifndef RUNTIME_PROFILING_H
#define RUNTIME_PROFILING_H

/* Whether the program, or a library loaded before this one, defines an OpenSHMEM routine. */
bool profiling_tool_present(void);

#endif
