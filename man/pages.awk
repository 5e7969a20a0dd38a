# Turns each NAME.SECTION.in into scdoc's input, and pipes that to `filter` >`out`/NAME.SECTION.
# Prints "REDIRECT PAGE" for every other name. README.md describes the sources.

BEGIN { WIDTH = 72 }

function fail(message) {
    print source ": " message >"/dev/stderr"
    failed = 1
}

function emit(text) { body = body text "\n" }

function replaced(text, old, new) {
    gsub(old, new, text)
    return text
}

function escaped(text) { return replaced(text, "[\\\\*_]", "\\\\&") }

function redirect(name,    file) {
    file = name "." section
    if (file in owner && owner[file] != page)
        fail(name " belongs to " owner[file] " too")
    owner[file] = page
}

# A routine brings its context form and its profiling twin.
function claim(name,    on_context) {
    redirect(name)
    if (("p" name) in declaration)
        redirect("p" name)
    on_context = name
    if (sub(/^shmem_/, "shmem_ctx_", on_context) && on_context in declaration)
        claim(on_context)
}

function list_in_title(name) {
    if (!index(", " title ", ", ", " name ", "))
        title = title ", " name
}

function wrapped(line,    text, indent, cut) {
    match(line, /^ */)
    indent = substr(line, 1, RLENGTH) (line ~ /\(/ ? "        " : "    ")
    for (text = ""; length(line) > WIDTH; line = indent substr(line, cut + 2)) {
        if (!match(substr(line, 1, WIDTH + 1), /^.*, /))
            break
        cut = RLENGTH - 1
        text = text substr(line, 1, cut) "\n"
    }
    return text line "\n"
}

function laid_out(text,    lines, count, i) {
    if (text !~ /\{/ || text ~ /^typedef enum/)
        gsub(/\n */, " ", text)
    if (text ~ /^typedef enum/ && length(text) > WIDTH) {
        sub(/\{ /, "{\n    ", text)
        gsub(/, /, ",\n    ", text)
        sub(/ \}/, "\n}", text)
    }
    count = split(text, lines, "\n")
    for (text = ""; ++i <= count;)
        text = text wrapped(lines[i])
    return text
}

# Claims each name that a pattern stands for, and returns the list of what fills its gap.
function claim_family(pattern,    list, name, i) {
    for (i = 1; pattern ~ /TYPENAME/ && i <= type_count; i++) {
        if ((name = replaced(pattern, "TYPENAME", type_name[i])) in declaration) {
            claim(name)
            list = list ", " type_name[i]
        }
    }
    for (i = 8; pattern ~ /SIZE/ && i <= 128; i *= 2) {
        if ((name = replaced(pattern, "SIZE", i)) in declaration) {
            claim(name)
            list = list ", " i
        }
    }
    return substr(list, 3)
}

# A family's prototype is that of one member, whose type no other parameter has.
function prototype(pattern,    member, text) {
    member = pattern
    if (pattern ~ /^shmem_/)
        member = replaced(replaced(pattern, "TYPENAME", "ulonglong"), "SIZE", 64)
    if (!(member in declaration))
        return ""
    text = replaced(declaration[member], member, pattern)
    return pattern ~ /TYPENAME/ ? replaced(text, "unsigned long long", "TYPE") : text
}

function show(pattern,    text, on_context, plain, gap, list) {
    if ((text = prototype(pattern)) == "")
        return fail("no header declares " pattern)
    shown["plain"] = shown["plain"] laid_out(text)
    if (pattern ~ /^shmem_/ && (on_context = prototype(replaced(pattern, "^shmem_", "shmem_ctx_"))))
        shown["context"] = shown["context"] laid_out(on_context)
    if (!match(pattern, /^shmem_.*(TYPENAME|SIZE)/)) {
        claim(pattern)
        if (text !~ /^(typedef|struct|extern)/)
            list_in_title(pattern)
        if (text ~ /^typedef enum/)
            claim_enumerators(text)
        return
    }
    gap = pattern ~ /TYPENAME/ ? "TYPENAME" : "SIZE"
    list = claim_family(pattern)
    if (gap in shown && shown[gap] != list)
        fail(pattern " has other types than the names before it; start a new paragraph")
    shown[gap] = list
    plain = replaced(pattern, "TYPENAME_", "")
    if (plain in generic) {
        claim(plain)
        text = replaced(text, pattern "\\(", plain "(" (on_context ? "[shmem_ctx_t ctx,] " : ""))
        shown["generic"] = shown["generic"] laid_out(text)
    }
    list_in_title(plain in generic ? plain : pattern)
}

function claim_enumerators(text,    words, i) {
    for (i = split(text, words, /[^A-Za-z0-9_]+/); i; i--) {
        if (words[i] in declaration)
            claim(words[i])
    }
}

function emit_code(heading, code) {
    if (code != "")
        emit(heading "```\n" code "```\n")
}

function flush_shown() {
    emit_code("", shown["plain"])
    emit_code("On a context:\n\n", shown["context"])
    emit_code("Type-generic, in C11 and C++:\n\n", shown["generic"])
    if ("TYPENAME" in shown)
        emit("_TYPENAME_ is one of " shown["TYPENAME"] "; *shmem*(7) gives each one's _TYPE_.\n")
    if ("SIZE" in shown)
        emit("_SIZE_, the bits in an element, is one of " shown["SIZE"] ".\n")
    split("", shown)
}

function claim_matches(glob,    expression, found, i) {
    if (glob !~ /\*/)
        return claim(glob)
    expression = "^" replaced(glob, "\\*", ".*") "$"
    for (i = 1; i <= declared_count; i++) {
        if (declared[i] ~ expression && ++found)
            claim(declared[i])
    }
    if (!found)
        fail("no header declares " glob)
}

function emit_types(    code, i) {
    for (i = 1; i <= type_count; i++)
        code = code sprintf("%-12s%s\n", type_name[i], c_type[type_name[i]])
    emit_code("", sprintf("%-12s%s\n", "TYPENAME", "TYPE") code)
}

function emit_settings(    i, j, names, count, value) {
    for (i = 1; i <= setting_count; i++) {
        count = split(setting_names[i], names, " ")
        value = setting_kind[i] == "presence" ? "" : "=_" setting_kind[i] "_"
        emit("*" names[1] "*" value "\n\t" escaped(setting_help[i]))
        if (setting_default[i] != "")
            emit("\tThe default is *" escaped(setting_default[i]) "*.")
        for (j = 1; j <= count; j++) {
            redirect(names[j])
            if (j > 1)
                emit("\t" (j == 2 ? "Also read as" : "and") " *" names[j] "*" (j == count ? "." : ""))
        }
        emit("")
    }
}

# Makes declared names, variables and references such as oshrun(1) bold, unless they are already.
function marked_up(line,    text, word, before) {
    for (text = ""; match(line, /[A-Za-z_][A-Za-z0-9_+-]*\([137]\)|[A-Za-z0-9_]+/);) {
        text = text substr(line, 1, RSTART - 1)
        word = substr(line, RSTART, RLENGTH)
        line = substr(line, RSTART + RLENGTH)
        before = replaced(text, "\\\\\\*", "")
        if (gsub(/\*/, "", before) % 2 || text ~ /\\$/)
            text = text word
        else if (word ~ /\)$/)
            text = text "*" escaped(substr(word, 1, length(word) - 3)) "*" substr(word, length(word) - 2)
        else if (word in declaration || word ~ /^(SHMEM|PHOTON|LCI|OSHRUN|MPI)_|^shmem_.*[A-Z]/)
            text = text "*" escaped(word) "*"
        else
            text = text word
    }
    return text line
}

function finish_page(    command) {
    command = filter " >" out "/" page
    print substr(page, 1, length(page) - 2) "(" section ") \"" release "\" \"Photon SHMEM Manual\"" | command
    printf "\n# NAME\n\n%s - %s\n%s", escaped(title), summary, body | command
    if (close(command))
        fail("scdoc has refused it")
}

FNR == 1 {
    if (page)
        finish_page()
    source = FILENAME
    page = replaced(replaced(source, ".*/", ""), "\\.in$", "")
    section = substr(page, length(page))
    redirect(title = substr(page, 1, length(page) - 2))
    summary = $0
    body = ""
    next
}

/^```$/ { in_code = !in_code; emit($0); next }
in_code { emit(replaced($0, "\\\\", "&&")); next }
/^@show / { for (i = 2; i <= NF; i++) show($i); next }
/^@names / { for (i = 2; i <= NF; i++) claim_matches($i); next }
/^@also / { for (i = 2; i <= NF; i++) { redirect($i); list_in_title($i) } next }
/^@types$/ { emit_types(); next }
/^@settings$/ { emit_settings(); next }
/^@/ { fail("no such directive: " $1); next }
"plain" in shown { flush_shown() }
{ emit(/^#/ ? $0 : marked_up($0)) }

END {
    finish_page()
    for (file in owner) {
        if (file != owner[file])
            print file, owner[file]
    }
    exit failed
}
