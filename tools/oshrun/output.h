/* Merges the PEs' output into oshrun's, a whole line at a time. It has a thread of its own, so
 * that a slow reader holds up the PEs but not their supervision. */
#ifndef TOOLS_OSHRUN_OUTPUT_H
#define TOOLS_OSHRUN_OUTPUT_H

void output_start(int pes, bool tag_lines);

/* Makes a PE's pipes, and gives their writing ends, which the caller closes. */
void output_connect(int pe, int *standard_output, int *standard_error);

/* Adds text to standard error, in whole lines. For any thread. */
void output_log(const char *text);

/* The errno of a write that failed, or 0. A failure also calls guard_wake. */
int output_error(void);

/* Passes on what is left in the pipes, once the PEs have ended. */
void output_drain(void);

/* After that, writes a line of oshrun's own to standard error. */
void output_report(const char *message);

#endif
