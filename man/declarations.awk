# Reads the public headers and the table of settings, for pages.awk:
#   declaration[name]   the text that declares it; empty for a macro or an enumerator
#   declared[1..]       those names, in order
#   generic[name]       set for a type-generic macro of <shmem.h>
#   type_name[1..], c_type[type_name]
#   setting_names[1..], setting_kind[], setting_default[], setting_help[]

function declare(name, text) {
    if (!(name in declaration))
        declared[++declared_count] = name
    if (declaration[name] == "")
        declaration[name] = text
}

function last_word(text) {
    match(text, /[A-Za-z0-9_]+[^A-Za-z0-9_]*$/)
    text = substr(text, RSTART)
    sub(/[^A-Za-z0-9_]+$/, "", text)
    return text
}

function declare_enumerators(text,    items, count, i) {
    sub(/^[^{]*\{/, "", text)
    sub(/\}.*/, "", text)
    count = split(text, items, ",")
    for (i = 1; i <= count; i++) {
        if (match(items[i], /[A-Za-z0-9_]+/))
            declare(substr(items[i], RSTART, RLENGTH), "")
    }
}

function read_statement(text,    head) {
    gsub(/(PHOTON_API|LCI_API|PHOTON_UNUSED|__extension__) /, "", text)
    sub(/PHOTON_SHMEM_NORETURN/, "_Noreturn", text)
    if (text ~ /^(typedef )?enum/)
        declare_enumerators(text)
    head = text
    if (text ~ /^typedef [^{]*\(\*/)
        sub(/\).*/, "", head)
    else if (text !~ /^typedef/)
        sub(/[({=].*/, "", head)
    if (last_word(head) != "enum" && text !~ /^struct [a-z_]+;/)
        declare(last_word(head), text)
}

function without_comments(line,    kept, at) {
    for (kept = ""; (at = index(line, in_comment ? "*/" : "/*")); in_comment = !in_comment) {
        kept = kept (in_comment ? "" : substr(line, 1, at - 1))
        line = substr(line, at + 2)
    }
    kept = kept (in_comment ? "" : line)
    sub(/ +$/, "", kept)
    return kept
}

# A macro with no value is an include guard, and PHOTON_SHMEM_ ones are private.
function read_directive(line,    words) {
    if (split(line, words, /[ (]+/) > 2 && words[1] == "#define" && words[2] !~ /^PHOTON_SHMEM_/) {
        declare(words[2], "")
        if (FILENAME ~ /generics\.h$/)
            generic[words[2]] = 1
    }
    if (line == "#ifdef __cplusplus")
        in_cxx = 1
    else if (line ~ /^#(else|endif)/)
        in_cxx = 0
}

FILENAME ~ /types\.h$/ {
    for (rest = $0; match(rest, /X\([a-z0-9]+_, [^,]+/); rest = substr(rest, RSTART + RLENGTH)) {
        split(substr(rest, RSTART + 2, RLENGTH - 2), pair, "_, ")
        type_name[++type_count] = pair[1]
        c_type[pair[1]] = pair[2]
    }
    next
}

FILENAME ~ /\.h$/ {
    line = without_comments($0)
    if (continued || line ~ /^#/) {
        if (!continued)
            read_directive(line)
        continued = line ~ /\\$/
    } else if (!in_cxx && line !~ /^(PHOTON_SHMEM_(BEGIN|END))?$/) {
        statement = statement (statement == "" ? "" : "\n") line
        depth += gsub(/\{/, "{", line) - gsub(/\}/, "}", line)
        if (!depth && line ~ /;$/) {
            read_statement(statement)
            statement = ""
        }
    }
    next
}

# Split at the quotes, a row has its strings in the even places.
function read_setting(text,    parts, count, i) {
    count = split(text, parts, "\"")
    setting_names[++setting_count] = parts[2]
    setting_kind[setting_count] = last_word(parts[1])
    i = 4
    if (parts[3] !~ /NULL/) {
        setting_default[setting_count] = parts[i]
        i += 2
    }
    for (; i < count; i += 2)
        setting_help[setting_count] = setting_help[setting_count] parts[i]
}

FILENAME ~ /settings\.def$/ {
    row = row without_comments($0)
    if (row ~ /"\)$/) {
        read_setting(row)
        row = ""
    }
    next
}
