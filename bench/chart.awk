# Draws the chart, with ratios.awk. Input: bench/cases, then samples. Variables: groups, subject.
# There is no background, and every colour can be read on white and on black.

function escaped(text) {
    gsub(/&/, "\\&amp;", text)
    gsub(/</, "\\&lt;", text)
    return text
}

function x_of(value) {
    return LEFT + (WIDTH - LEFT - RIGHT) * log(value / lowest) / log(highest / lowest)
}

function text(x, y, anchor, words, attributes) {
    printf "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\"%s>%s</text>\n", x, y, anchor, attributes,
        escaped(words)
}

function box(x, y, width, height, attributes) {
    printf "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" %s/>\n", x, y, width, height,
        attributes
}

# Notes the geometric mean of a group's speedups in a mode, if it has any.
function measure(g, m,    i, label, value, logs, count) {
    for (i = 1; i <= size[group[g]]; i++) {
        label = mode[m] " " member[group[g], i]
        if (value = speedup(label, label)) {
            logs += log(value)
            count++
        }
    }
    if (!count)
        return
    value = mean[g, m] = exp(logs / count)
    height += BAR + (group_has_bar[g]++ ? 0 : GAP)
    mode_has_bar[m] = 1
    while (value < lowest)
        lowest /= 2
    highest = value > highest ? value : highest
}

function draw_legend(    m, x) {
    x = LEFT
    for (m = 1; m in mode; m++) {
        if (!(m in mode_has_bar))
            continue
        box(x, 34, 11, 11, "rx=\"2\" fill=\"" colour[m] "\"")
        text(x + 16, 44, "start", title[mode[m]])
        x += 34 + 6.6 * length(title[mode[m]])
    }
}

function draw_axis(    decade, step, value) {
    for (decade = 0.001; decade <= highest; decade *= 10) {
        for (step = 1; step <= 5; step += step == 1 ? 1 : 3) {
            value = sprintf("%g", decade * step) + 0
            if (value < lowest || value > highest)
                continue
            box(x_of(value) - 0.5, TOP, 1, height - TOP - BOTTOM, "opacity=\"" (value == 1 ? 1 : 0.2) "\"")
            text(x_of(value), height - BOTTOM + 16, "middle", value "×")
        }
    }
}

# Returns where the next group starts.
function draw_group(g, y,    m, value, from, to) {
    text(LEFT - 10, y + group_has_bar[g] * BAR / 2 + 4, "end", group[g] in title ? title[group[g]] : group[g])
    for (m = 1; m in mode; m++) {
        if (!((g, m) in mean))
            continue
        value = mean[g, m]
        from = x_of(value < 1 ? value : 1)
        to = x_of(value < 1 ? 1 : value)
        box(from, y + 1, to - from, BAR - 2, "fill=\"" colour[m] "\"")
        text(to + 5, y + BAR - 3, "start", sprintf(value < 9.95 ? "%.1f×" : "%.0f×", value),
             " font-size=\"12\" font-weight=\"600\"")
        y += BAR
    }
    return y + GAP
}

BEGIN {
    WIDTH = 720; LEFT = 150; RIGHT = 48; TOP = 58; BOTTOM = 24; BAR = 15; GAP = 12
    split("node crowded tcp hosts", mode, " ")
    split("#2f81f7 #a371f7 #db6d28 #2ea043", colour, " ")
    title["node"] = "one node"; title["crowded"] = "8 PEs on 2 cores"
    title["tcp"] = "TCP"; title["hosts"] = "TCP between hosts"
    title["apps"] = "Whole applications"; title["small"] = "Small operations"
    title["latency"] = "Latency"; title["bulk"] = "Large transfers"
    title["collective"] = "Collectives"; title["start"] = "Starting a job"
    title["photon"] = "Photon, against MPI"; title["lci"] = "LCI, against LCI"
    name[implementations = 1] = subject
    known[subject] = known["floor"] = 1
}

NR == FNR {
    member[$1, ++size[$1]] = $2
    next
}

$2 ~ /^[0-9]/ {
    add_sample($1 " " $3)
    if (!known[$4]++)
        name[++implementations] = $4
}

END {
    name[++implementations] = "floor"
    count = split(groups, group, /[, ]+/)
    lowest = 1; highest = 2; height = TOP + BOTTOM
    for (g = 1; g <= count; g++)
        for (m = 1; m in mode; m++)
            measure(g, m)
    if (height == TOP + BOTTOM) {
        print "bench/chart: the samples do not have '" subject "' and a peer in any of the groups " groups > "/dev/stderr"
        exit 2
    }
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" width=\"%d\" height=\"%d\"", WIDTH, height, WIDTH, height
    print " fill=\"#737d88\" font-family=\"sans-serif\" font-size=\"13\">"
    text(LEFT, 18, "start", "Speedup over the fastest peer (geometric mean, log scale)", " font-size=\"14\" font-weight=\"600\"")
    draw_legend()
    draw_axis()
    y = TOP + GAP / 2
    for (g = 1; g <= count; g++)
        if (g in group_has_bar)
            y = draw_group(g, y)
    print "</svg>"
}
