/* The profile as JSON. docs/debugging.md describes the fields. */
#include "transport/diagnose/profile.h"

#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

enum { FORMAT_VERSION = 1, REPLACEMENT = 0xfffd, LAST_CODE = 0x10ffff };

void ph_write_escaped(FILE *out, const char *text, void (*escape)(FILE *, int code))
{
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(unicode);
    for (size_t length; *text; text += length) {
        wchar_t code = 0;
        length = mbrtowc(&code, text, strlen(text), &(mbstate_t){});
        if (length > 4 || code > LAST_CODE) {
            escape(out, REPLACEMENT);
            length = 1;
        } else if (code < ' ' || (length == 1 && strchr("\"'\\<>&", *text))) {
            escape(out, code);
        } else {
            fwrite(text, 1, length, out);
        }
    }
    uselocale(previous);
    if (unicode)
        freelocale(unicode);
}

static void escape_code(FILE *out, int code)
{
    fprintf(out, "\\u%04x", code);
}

static void write_classes(FILE *out, const char *name, const char *limit, const char *count,
                          const char *amount, const struct ph_flow *classes)
{
    fprintf(out, "],\n\"%s\": [", name);
    const char *comma = "";
    for (int i = 0; i < PH_SIZE_CLASSES; i++) {
        if (!classes[i].count)
            continue;
        fprintf(out, "%s\n {\"%s\": %" PRIu64 ", \"%s\": %" PRIu64 ", \"%s\": %" PRIu64 "}", comma,
                limit, ph_class_limit(i), count, classes[i].count, amount, classes[i].amount);
        comma = ",";
    }
}

static void write_traffic(FILE *out, const struct ph_profile *profile)
{
    fputs("],\n\"traffic\": [", out);
    const char *comma = "";
    for (int i = 0; i < profile->bands * profile->bands; i++) {
        const struct ph_flow *flow = &profile->traffic[i];
        if (!flow->count)
            continue;
        fprintf(out,
                "%s\n {\"origin\": %d, \"target\": %d, \"operations\": %" PRIu64
                ", \"bytes\": %" PRIu64 "}",
                comma, i / profile->bands * profile->pes_per_band,
                i % profile->bands * profile->pes_per_band, flow->count, flow->amount);
        comma = ",";
    }
}

void ph_profile_write_json(FILE *out, const struct ph_profile *profile)
{
    fprintf(out, "{\"format\": \"photon-shmem-profile\", \"version\": %d,\n\"command\": \"",
            FORMAT_VERSION);
    ph_write_escaped(out, profile->command, escape_code);
    fprintf(out, "\",\n\"pes\": %d, \"hosts\": %d, \"pes_per_band\": %d,\n\"calls\": [",
            profile->pes, profile->hosts, profile->pes_per_band);
    for (int i = 0; i < profile->call_count; i++) {
        const struct ph_call_tally *tally = &profile->calls[i].tally;
        fprintf(out, "%s\n {\"name\": \"", i ? "," : "");
        ph_write_escaped(out, profile->calls[i].name, escape_code);
        fprintf(out,
                "\", \"count\": %" PRIu64 ", \"bytes\": %" PRIu64 ", \"time_ns\": %" PRIu64
                ", \"waiting_ns\": %" PRIu64 "}",
                tally->count, tally->bytes, tally->time, tally->waiting);
    }
    fputs("],\n\"times\": [", out);
    for (int pe = 0; pe < profile->pes; pe++) {
        const struct ph_pe_times *times = &profile->times[pe];
        fprintf(out,
                "%s\n {\"pe\": %d, \"elapsed_ns\": %" PRIu64 ", \"in_calls_ns\": %" PRIu64
                ", \"waiting_ns\": %" PRIu64 "}",
                pe ? "," : "", pe, times->elapsed, times->in_calls, times->waiting);
    }
    write_traffic(out, profile);
    write_classes(out, "sizes", "up_to_bytes", "operations", "bytes", profile->sizes);
    write_classes(out, "batches", "up_to_operations", "messages", "operations", profile->batches);
    fputs("]}\n", out);
}
