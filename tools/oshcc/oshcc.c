/* The compiler wrapper. The name it is called by chooses between C and C++. */
#include "config.h"
#include "tools/common/words.h"

#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    const char *compiler_variable;
    struct words compiler;
    char *include_dir;
    char *lib_dir;
} setup;

/* What the user's command line asks for. */
struct request {
    struct words arguments; /* for the compiler */
    const char *query;      /* without its dashes, or NULL */
    bool has_input;
    bool stops_before_link;
    bool is_static;
};

static char *installed_directory(const char *relative_to_bin)
{
    char *self = realpath("/proc/self/exe", nullptr);
    if (!self)
        err(EXIT_FAILURE, "cannot find the installation through /proc/self/exe");
    char *path = format("%s/%s", dirname(self), relative_to_bin);
    free(self);
    char *tidy = realpath(path, nullptr);
    if (!tidy)
        return path;
    free(path);
    return tidy;
}

static void find_setup(void)
{
    const char *name = program_invocation_short_name;
    bool is_cxx = strstr(name, "++") || strstr(name, "cxx") || strstr(name, "CC");
    setup.compiler_variable = is_cxx ? "SHMEM_CXX" : "SHMEM_CC";
    const char *chosen = getenv(setup.compiler_variable);
    if (chosen)
        words_split(&setup.compiler, chosen, " \t\r\n");
    if (setup.compiler.count == 0)
        words_split(&setup.compiler, is_cxx ? DEFAULT_CXX : DEFAULT_CC, " ");
    setup.include_dir = installed_directory(BIN_TO_INCLUDE);
    setup.lib_dir = installed_directory(BIN_TO_LIB);
}

static const char *as_query(const char *argument)
{
    if (argument[0] != '-')
        return nullptr;
    const char *name = argument + (argument[1] == '-' ? 2 : 1);
    return is_one_of(name, "show showme showlibs") || starts_with(name, "showme:") ? name : nullptr;
}

/* Builds written for other implementations name their libraries; ours stand in for them. */
static bool is_other_implementation(const char *library)
{
    return is_one_of(library, "sma oshmem");
}

static struct request read_request(char **argv)
{
    struct request request = {};
    for (; *argv; argv++) {
        const char *argument = *argv;
        if (as_query(argument)) {
            request.query = as_query(argument);
            continue;
        }
        if (starts_with(argument, "-l")) {
            bool detached = argument[2] == '\0' && argv[1];
            request.has_input = true;
            if (is_other_implementation(detached ? argv[1] : argument + 2)) {
                argv += detached;
                continue;
            }
        }
        words_add(&request.arguments, argument);
        if (argv[1] && is_one_of(argument, "-o -x -I -L -D -U -MF -MT -MQ -include -isystem "
                                           "-Xlinker -Xassembler -Xpreprocessor -Xclang"))
            words_add(&request.arguments, *++argv);
        else if (is_one_of(argument, "-c -E -S -M -MM -r -fsyntax-only"))
            request.stops_before_link = true;
        else if (is_one_of(argument, "-static --static -static-pie"))
            request.is_static = true;
        else if (argument[0] != '-' || argument[1] == '\0' || starts_with(argument, "-Wl,"))
            request.has_input = true;
    }
    return request;
}

static void add_compile_flags(struct words *line)
{
    words_addf(line, "-I%s", setup.include_dir);
    words_add(line, "-pthread");
}

static void add_link_flags(struct words *line)
{
    words_addf(line, "-L%s", setup.lib_dir);
    if (strchr(setup.lib_dir, ',')) /* -Wl would split the path there */
        words_extend(line, (char *[]){"-Xlinker", "-rpath", "-Xlinker", setup.lib_dir, nullptr});
    else
        words_addf(line, "-Wl,-rpath,%s", setup.lib_dir);
    /* The libraries must load with the program even if only a plugin of it calls them. */
    words_split(line, "-Wl,--push-state,--no-as-needed -lshmem -lphoton -Wl,--pop-state", " ");
}

static void add_command(struct words *line, const struct request *request)
{
    /* With no input, as in `oshcc -v`, a library would make the compiler try to link. */
    bool links = !request->stops_before_link && (request->has_input || request->query);
    if (links && request->is_static)
        errx(EXIT_FAILURE, "fully static programs are not supported; link without -static");
    words_extend(line, setup.compiler.items);
    add_compile_flags(line); /* first, since MPI's flags may bring another shmem.h */
    words_extend(line, request->arguments.items);
    if (links)
        add_link_flags(line);
}

static void answer_query(const struct request *request)
{
    const char *query = request->query;
    struct words line = {};
    if (is_one_of(query, "show showme")) {
        add_command(&line, request);
    } else if (is_one_of(query, "showme:compile")) {
        add_compile_flags(&line);
    } else if (is_one_of(query, "showme:link showlibs")) {
        words_add(&line, "-pthread");
        add_link_flags(&line);
    } else if (is_one_of(query, "showme:command")) {
        words_extend(&line, setup.compiler.items);
    } else if (is_one_of(query, "showme:incdirs")) {
        words_add(&line, setup.include_dir);
    } else if (is_one_of(query, "showme:libdirs")) {
        words_add(&line, setup.lib_dir);
    } else if (is_one_of(query, "showme:libs")) {
        words_split(&line, "shmem photon", " ");
    } else if (is_one_of(query, "showme:version")) {
        printf("%s: %s", program_invocation_short_name, PACKAGE_STRING);
    } else {
        errx(EXIT_FAILURE,
             "unknown query --%s; after --showme: comes compile, link, command, incdirs, libdirs, "
             "libs or version",
             query);
    }
    words_print(stdout, &line);
    putchar('\n');
    words_free(&line);
}

int main(int argc, char **argv)
{
    find_setup();
    struct request request = read_request(argv + (argc > 0));
    if (request.query) {
        answer_query(&request);
        words_free(&request.arguments);
        return EXIT_SUCCESS;
    }
    struct words line = {};
    add_command(&line, &request);
    unsetenv(setup.compiler_variable); /* or SHMEM_CC=oshcc would never end */
    execvp(line.items[0], line.items);
    err(127, "cannot run the compiler %s (%s chooses another)", line.items[0],
        setup.compiler_variable);
}
