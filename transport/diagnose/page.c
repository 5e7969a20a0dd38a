/* The profile as one static page: HTML and SVG, with no script and nothing to fetch. */
#include "transport/diagnose/profile.h"

#include <inttypes.h>

enum {
    CALLS_UNFOLDED = 15,
    MAP_SIZE = 512, /* pixels */
    MARGIN = 44,
    MOST_LABELLED_BANDS = 8,
    MOST_HINTED_BANDS = 32,
    SHADES = 8,
    BUSIEST_SHOWN = 10,
    CHART_WIDTH = 896,
    CHART_HEIGHT = 180,
    CHART_LEFT = 64,
};

static const char style[] = {
#embed "page.css" suffix(, 0)
};

static const char *const shades[SHADES] = {"#cfe1f3", "#aecdea", "#86b4de", "#5f9ad0",
                                           "#3b7dbd", "#2361a3", "#144682", "#0a2c5a"};

struct text {
    char text[32];
};

static struct text scaled(double value, double step, const char *const *units)
{
    const char *const *unit = units;
    for (; value >= step - 0.5 && unit[1]; unit++)
        value /= step;
    struct text result;
    int decimals = value >= 99.95 || value == (double)(uint64_t)value ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(result.text, sizeof result.text, "%.*f%s", decimals, value, *unit);
    return result;
}

static struct text duration(double nanoseconds)
{
    return scaled(nanoseconds, 1000, (const char *const[]){" ns", " µs", " ms", " s", nullptr});
}

static struct text size(uint64_t bytes)
{
    return scaled((double)bytes, 1024,
                  (const char *const[]){" B", " KiB", " MiB", " GiB", " TiB", " PiB", nullptr});
}

static struct text number(uint64_t count)
{
    return scaled((double)count, 1000, (const char *const[]){"", " k", " M", " G", " T", nullptr});
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static void escape_code(FILE *out, int code)
{
    fprintf(out, "&#%d;", code);
}

static struct text band_name(const struct ph_profile *profile, int band)
{
    struct text name;
    int first = band * profile->pes_per_band;
    int last = (int)ph_min(first + profile->pes_per_band, profile->pes) - 1;
    snprintf(name.text, sizeof name.text, first == last ? "PE %d" : "PEs %d-%d", first, last);
    return name;
}

static struct ph_pe_times sum_times(const struct ph_profile *profile, int first, int count)
{
    struct ph_pe_times sum = {};
    for (int pe = first; pe < first + count && pe < profile->pes; pe++) {
        sum.elapsed += profile->times[pe].elapsed;
        sum.in_calls += profile->times[pe].in_calls;
        sum.waiting += profile->times[pe].waiting;
    }
    return sum;
}

/* Ends a table's row. */
static void write_bar(FILE *out, double waiting, double working)
{
    fprintf(out,
            "<td><div class=bar><i class=wait style='width:%.1f%%'></i>"
            "<i class=work style='width:%.1f%%'></i></div></tr>\n",
            100 * waiting, 100 * working);
}

static void write_call_table(FILE *out, const struct ph_profile *profile, int first, int end)
{
    fputs("<div class=wide><table><tr><th>Call<th>Count<th>Time<th>Each<th>Waiting<th>Data<th>\n",
          out);
    uint64_t longest = profile->calls[0].tally.time;
    for (int i = first; i < end; i++) {
        const struct ph_call_tally *call = &profile->calls[i].tally;
        fputs("<tr><td><code>", out);
        ph_write_escaped(out, profile->calls[i].name, escape_code);
        fprintf(out, "</code><td title=%" PRIu64 ">%s<td>%s<td>%s<td>%.0f%%<td>%s", call->count,
                number(call->count).text, duration((double)call->time).text,
                duration(share(call->time, call->count)).text,
                100 * share(call->waiting, call->time), call->bytes ? size(call->bytes).text : "");
        write_bar(out, share(call->waiting, longest), share(call->time - call->waiting, longest));
    }
    fputs("</table></div>\n", out);
}

static void write_calls(FILE *out, const struct ph_profile *profile)
{
    fputs("<h2>Time by call</h2><p>Summed over all PEs and threads: <i class='key wait'></i> "
          "waiting, <i class='key work'></i> working.</p>\n",
          out);
    write_call_table(out, profile, 0, (int)ph_min(profile->call_count, CALLS_UNFOLDED));
    if (profile->call_count <= CALLS_UNFOLDED)
        return;
    fprintf(out, "<details><summary>%d more</summary>", profile->call_count - CALLS_UNFOLDED);
    write_call_table(out, profile, CALLS_UNFOLDED, profile->call_count);
    fputs("</details>\n", out);
}

/* Between labels on an axis of bands. */
static int label_step(const struct ph_profile *profile)
{
    int step = 1;
    while (profile->bands > 16 * step || (profile->pes > 1000 && profile->bands > 8 * step))
        step *= 2;
    return step;
}

static void write_waiting(FILE *out, const struct ph_profile *profile)
{
    uint64_t top = 1;
    int least = 0;
    int most = 0;
    for (int pe = 0; pe < profile->pes; pe++) {
        const struct ph_pe_times *times = profile->times;
        top = ph_max(top, ph_max(times[pe].elapsed, times[pe].in_calls));
        least = times[pe].waiting < times[least].waiting ? pe : least;
        most = times[pe].waiting > times[most].waiting ? pe : most;
    }
    fprintf(
        out,
        "<h2>Waiting by PE</h2><p><i class='key wait'></i> waiting, <i class='key work'></i> "
        "working in calls, <i class='key rest'></i> in the program. PE %d waited longest (%s) "
        "and PE %d least (%s). The one that waits least usually holds up the others.</p>\n"
        "<svg id=waiting role=img aria-label='Waiting time by PE' width=%d viewBox='0 -10 %d %d'>",
        most, duration((double)profile->times[most].waiting).text, least,
        duration((double)profile->times[least].waiting).text, CHART_LEFT + CHART_WIDTH + 16,
        CHART_LEFT + CHART_WIDTH + 16, CHART_HEIGHT + 34);
    for (int half = 0; half <= 2; half++)
        fprintf(out, "<text class=end x=%d y=%d>%s</text>", CHART_LEFT - 6,
                CHART_HEIGHT - half * CHART_HEIGHT / 2 + 4, duration((double)top * half / 2).text);
    double width = (double)CHART_WIDTH / profile->bands;
    double gap = profile->bands > 64 ? 0 : width / 8;
    for (int band = 0; band < profile->bands; band++) {
        int first = band * profile->pes_per_band;
        size_t count = ph_min(profile->pes_per_band, profile->pes - first);
        struct ph_pe_times sum = sum_times(profile, first, (int)count);
        const uint64_t heights[] = {sum.elapsed, sum.in_calls, sum.waiting};
        static const char *const classes[] = {"rest", "work", "wait"};
        fprintf(out, "<g><title>%s waited %s</title>", band_name(profile, band).text,
                duration(share(sum.waiting, count)).text);
        for (int i = 0; i < 3; i++) {
            double height = CHART_HEIGHT * share(heights[i], count * top);
            fprintf(out, "<rect class=%s x=%.2f y=%.1f width=%.2f height=%.1f />", classes[i],
                    CHART_LEFT + band * width + gap, CHART_HEIGHT - height, width - 2 * gap,
                    height);
        }
        fputs("</g>\n", out);
        if (band % label_step(profile) == 0)
            fprintf(out, "<text x=%.1f y=%d>%d</text>", CHART_LEFT + (band + 0.5) * width,
                    CHART_HEIGHT + 17, first);
    }
    fputs("</svg>\n", out);
}

/* Each shade is for a fixed multiple of the bytes of the one before. */
struct scale {
    uint64_t limits[SHADES];
    int first;
};

static struct scale scale_of(const struct ph_profile *profile)
{
    uint64_t least = UINT64_MAX;
    uint64_t most = 1;
    for (int i = 0; i < profile->bands * profile->bands; i++) {
        if (profile->traffic[i].count) {
            least = ph_min(least, ph_max(profile->traffic[i].amount, 1));
            most = ph_max(most, profile->traffic[i].amount);
        }
    }
    unsigned bits = ph_log2(ph_max(most / least, 1)) / SHADES + 1;
    struct scale scale = {.first = SHADES};
    for (; scale.first > 0 && most >= least; most >>= bits)
        scale.limits[--scale.first] = most;
    return scale;
}

static int shade_of(const struct scale *scale, const struct ph_flow *flow)
{
    int shade = scale->first;
    while (shade < SHADES - 1 && flow->amount > scale->limits[shade])
        shade++;
    return flow->count ? shade : -1;
}

/* One path for each shade, of runs of cells, keeps 65,536 cells small. */
static void write_cells(FILE *out, const struct ph_profile *profile, const struct scale *scale)
{
    int bands = profile->bands;
    fprintf(out, "<g transform='scale(%f)'><rect width=%d height=%d fill=#f6f7f9 />",
            (double)MAP_SIZE / bands, bands, bands);
    for (int shade = scale->first; shade < SHADES; shade++) {
        fprintf(out, "<path fill=%s d='", shades[shade]);
        for (int row = 0; row < bands; row++) {
            const struct ph_flow *cells = profile->traffic + row * bands;
            for (int column = 0, end = 0; column < bands; column = ++end) {
                while (end < bands && shade_of(scale, &cells[end]) == shade)
                    end++;
                if (end > column)
                    fprintf(out, "M%d %dH%dv1H%dz", column, row, end, column);
            }
        }
        fputs("'/>\n", out);
    }
    fputs("</g>", out);
}

static void write_cell_labels(FILE *out, const struct ph_profile *profile,
                              const struct scale *scale)
{
    int bands = profile->bands;
    double cell = (double)MAP_SIZE / bands;
    for (int i = 0; bands <= MOST_HINTED_BANDS && i < bands * bands; i++) {
        const struct ph_flow *flow = &profile->traffic[i];
        int row = i / bands;
        int column = i % bands;
        if (flow->count && bands <= MOST_LABELLED_BANDS)
            fprintf(out, "<text%s x=%.1f y=%.1f>%s</text>",
                    shade_of(scale, flow) >= SHADES / 2 ? " class=light" : "",
                    (column + 0.5) * cell, (row + 0.5) * cell + 4, size(flow->amount).text);
        if (flow->count)
            fprintf(out,
                    "<rect x=%.1f y=%.1f width=%.1f height=%.1f fill=transparent stroke=#fff>"
                    "<title>PE %d to PE %d: %s in %s operations</title></rect>\n",
                    column * cell, row * cell, cell, cell, row, column, size(flow->amount).text,
                    number(flow->count).text);
    }
    for (int band = 0; band < bands; band += label_step(profile))
        fprintf(out, "<text x=%.1f y=-6>%d</text><text class=end x=-5 y=%.1f>%d</text>",
                (band + 0.5) * cell, band * profile->pes_per_band, (band + 0.5) * cell + 4,
                band * profile->pes_per_band);
}

static void write_busiest(FILE *out, const struct ph_profile *profile)
{
    fputs("<table><tr><th>Busiest origin<th>Target<th>Data<th>Operations\n", out);
    const struct ph_flow *traffic = profile->traffic;
    for (int shown = 0, previous = -1; shown < BUSIEST_SHOWN; shown++) {
        int next = -1;
        for (int i = 0; i < profile->bands * profile->bands; i++) {
            bool unlisted = previous < 0 || traffic[i].amount < traffic[previous].amount ||
                            (traffic[i].amount == traffic[previous].amount && i > previous);
            if (traffic[i].count && unlisted &&
                (next < 0 || traffic[i].amount > traffic[next].amount))
                next = i;
        }
        if (next < 0)
            break;
        fprintf(out, "<tr><td>%s<td>%s<td>%s<td>%s\n",
                band_name(profile, next / profile->bands).text,
                band_name(profile, next % profile->bands).text, size(traffic[next].amount).text,
                number(traffic[next].count).text);
        previous = next;
    }
    fputs("</table>", out);
}

static void write_traffic(FILE *out, const struct ph_profile *profile)
{
    fputs("<h2>Traffic</h2>", out);
    struct scale scale = scale_of(profile);
    if (scale.first == SHADES) {
        fputs("<p>There were no puts, gets, atomics or sends.</p>\n", out);
        return;
    }
    fputs("<p>Bytes of puts, gets, atomics and sends, by the PE that called and its target.", out);
    if (profile->pes_per_band > 1)
        fprintf(out, " Each row and column holds %d PEs.", profile->pes_per_band);
    int side = MAP_SIZE + MARGIN + 24;
    fprintf(out,
            "</p><div class=row><svg id=traffic role=img aria-label='Traffic between PEs' width=%d "
            "viewBox='%d %d %d %d'><text x=%d y=-26>Target PE</text>"
            "<text transform='rotate(-90)' x=-%d y=-42>Origin PE</text>\n",
            side, -MARGIN - 12, -MARGIN, side, MAP_SIZE + MARGIN + 4, MAP_SIZE / 2, MAP_SIZE / 2);
    write_cells(out, profile, &scale);
    write_cell_labels(out, profile, &scale);
    fputs("</svg><div><p>", out);
    for (int shade = SHADES - 1; shade >= scale.first; shade--)
        fprintf(out, "<i class=key style='background:%s'></i> up to %s<br>", shades[shade],
                size(scale.limits[shade]).text);
    fputs("</p>", out);
    write_busiest(out, profile);
    fputs("</div></div>\n", out);
}

static struct ph_flow sum_classes(const struct ph_flow *classes)
{
    struct ph_flow sum = {};
    for (int i = 0; i < PH_SIZE_CLASSES; i++) {
        sum.count += classes[i].count;
        sum.amount += classes[i].amount;
    }
    return sum;
}

static struct text exact(uint64_t count)
{
    struct text result;
    snprintf(result.text, sizeof result.text, "%" PRIu64, count);
    return result;
}

static void write_classes(FILE *out, const char *headings, const struct ph_flow *classes,
                          struct text (*limit)(uint64_t), struct text (*amount)(uint64_t))
{
    struct ph_flow sum = sum_classes(classes);
    fprintf(out, "<div class=wide><table><tr>%s\n", headings);
    for (int i = 0; i < PH_SIZE_CLASSES; i++) {
        if (!classes[i].count)
            continue;
        fprintf(out,
                "<tr><td>%s%s<td>%s<td><div class=bar><i class=work style='width:%.1f%%'></i>"
                "</div><td>%s",
                i > 2 ? "up to " : "", limit(ph_class_limit(i)).text, number(classes[i].count).text,
                100 * share(classes[i].count, sum.count), amount(classes[i].amount).text);
        write_bar(out, 0, share(classes[i].amount, sum.amount));
    }
    fputs("</table></div>\n", out);
}

static void write_sizes_and_batches(FILE *out, const struct ph_profile *profile)
{
    if (sum_classes(profile->sizes).count) {
        fputs("<h2>Message sizes</h2>", out);
        write_classes(out, "<th>Size<th>Operations<th><th>Data<th>", profile->sizes, size, size);
    }
    struct ph_flow sum = sum_classes(profile->batches);
    fputs("<h2>Batching</h2><p>", out);
    if (!sum.count) {
        fputs("No operation needed a message.</p>\n", out);
        return;
    }
    fprintf(out,
            "%s small operations, the library's own included, left in %s messages: %.1f in each. "
            "Operations on mapped memory need no message, and large transfers travel alone.</p>",
            number(sum.amount).text, number(sum.count).text, share(sum.amount, sum.count));
    write_classes(out, "<th>Operations in a message<th>Messages<th><th>Operations<th>",
                  profile->batches, exact, number);
}

void ph_profile_write_page(FILE *out, const struct ph_profile *profile)
{
    fputs("<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>"
          "<meta name=viewport content='width=device-width,initial-scale=1'><title>Profile of ",
          out);
    ph_write_escaped(out, profile->command, escape_code);
    fprintf(out, "</title><style>%s</style>\n<h1>Photon SHMEM profile</h1><p><code id=command>",
            style);
    ph_write_escaped(out, profile->command, escape_code);
    struct ph_pe_times sum = sum_times(profile, 0, profile->pes);
    fprintf(
        out,
        "</code><br>%d PE%s on %d host%s ran for %s each, on average. Calls took %.0f%% of that "
        "time, and waiting in them %.0f%%.</p>\n",
        profile->pes, profile->pes == 1 ? "" : "s", profile->hosts, profile->hosts == 1 ? "" : "s",
        duration(share(sum.elapsed, profile->pes)).text, 100 * share(sum.in_calls, sum.elapsed),
        100 * share(sum.waiting, sum.elapsed));
    write_calls(out, profile);
    write_waiting(out, profile);
    write_traffic(out, profile);
    write_sizes_and_batches(out, profile);
    fputs("</html>\n", out);
}
