#include "tools/oshrun/options.h"

#include "config.h"
#include "tools/oshrun/profile.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: oshrun [OPTION...] PROGRAM [ARG...] [: -n N [OPTION...] PROGRAM [ARG...]]...\n"
    "Runs an OpenSHMEM, Photon or MPI program as a job of several PEs.\n"
    "\n"
    "  -n, -np N               start N PEs (default: one for each core or slot)\n"
    "  -H, --host A,B:2        run on these hosts, with 2 slots on B\n"
    "  --hostfile FILE         run on the hosts in FILE, one a line: HOST [slots=N]\n"
    "  -N, -ppn N              start N PEs on each host\n"
    "  -x NAME[=VALUE]         pass a variable to the PEs on every host\n"
    "  --wdir DIRECTORY        start the PEs there\n"
    "  --timeout SECONDS       after that long, print what each PE is doing and end the\n"
    "                          job with status 124; SIGQUIT prints it at any time\n"
    "  --check                 stop at the first misuse of OpenSHMEM, and name it\n"
    "  --profile FILE          write a profile of the job to FILE.html or FILE.json\n"
    "  --bind-to UNIT          none, hwthread, core, l1cache, l2cache, l3cache, numa or\n"
    "                          package (default: each PE gets a share of the cores)\n"
    "  --map-by UNIT[:PE=N]    deal PEs out to these units, with N cores each; also\n"
    "                          slot, node and ppr:COUNT:UNIT\n"
    "  --report-bindings       print the CPUs of each PE\n"
    "  --tag-output            start each line of output with its PE's number\n"
    "  --mca NAME VALUE        set an Open MPI parameter\n"
    "  -v, --verbose           print the command that starts a job on other hosts\n"
    "  -h, --help, -V, --version\n"
    "\n"
    "Long options take one dash or two. --oversubscribe and --allow-run-as-root are\n"
    "accepted and not needed. Jobs on other hosts start through srun inside a Slurm\n"
    "allocation, and otherwise through prterun or mpirun; OSHRUN_LAUNCHER overrides that.\n";

enum {
    HOSTFILE = 256,
    DIRECTORY,
    TIMEOUT,
    CHECK,
    PROFILE,
    BIND_TO,
    MAP_BY,
    USE_HWTHREADS,
    REPORT_BINDINGS,
    TAG_OUTPUT,
    MCA,
    PREFIX,
    OVERSUBSCRIBE,
    IGNORED,
};

static const struct option long_options[] = {
    {"n", required_argument, nullptr, 'n'},
    {"np", required_argument, nullptr, 'n'},
    {"host", required_argument, nullptr, 'H'},
    {"hosts", required_argument, nullptr, 'H'},
    {"hostfile", required_argument, nullptr, HOSTFILE},
    {"machinefile", required_argument, nullptr, HOSTFILE},
    {"ppn", required_argument, nullptr, 'N'},
    {"npernode", required_argument, nullptr, 'N'},
    {"wd", required_argument, nullptr, DIRECTORY},
    {"wdir", required_argument, nullptr, DIRECTORY},
    {"timeout", required_argument, nullptr, TIMEOUT},
    {"check", no_argument, nullptr, CHECK},
    {"profile", required_argument, nullptr, PROFILE},
    {"bind-to", required_argument, nullptr, BIND_TO},
    {"map-by", required_argument, nullptr, MAP_BY},
    {"use-hwthread-cpus", no_argument, nullptr, USE_HWTHREADS},
    {"report-bindings", no_argument, nullptr, REPORT_BINDINGS},
    {"tag-output", no_argument, nullptr, TAG_OUTPUT},
    {"mca", required_argument, nullptr, MCA},
    {"gmca", required_argument, nullptr, MCA},
    {"prefix", required_argument, nullptr, PREFIX},
    {"oversubscribe", no_argument, nullptr, OVERSUBSCRIBE},
    {"allow-run-as-root", no_argument, nullptr, IGNORED},
    {"quiet", no_argument, nullptr, IGNORED},
    {"verbose", no_argument, nullptr, 'v'},
    {"version", no_argument, nullptr, 'V'},
    {"help", no_argument, nullptr, 'h'},
    {},
};

static double parse_seconds(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (end == text || (*end && strcmp(end, "s") != 0) || !(seconds >= 0))
        errx(STATUS_USAGE, "--timeout: '%s' is not a number of seconds", text);
    return seconds;
}

static void export_variable(struct options *options, struct program *program, char *text)
{
    if (text[0] == '\0' || text[0] == '=' || text[0] == '-')
        errx(STATUS_USAGE, "-x: '%s' is not NAME or NAME=VALUE", text);
    words_add(strchr(text, '=') ? &program->settings : &options->exported, text);
}

static void add_hosts(struct options *options, int option)
{
    static int earlier_option;
    if (options->program_count > 1)
        errx(STATUS_USAGE, "name all hosts before the first program, as in --host a:2,b:1; "
                           "the PEs of all programs fill them in order");
    if (earlier_option && earlier_option != option)
        errx(STATUS_USAGE, "give either --host or --hostfile, not both");
    earlier_option = option;
    if (option == HOSTFILE)
        hosts_add_file(&options->hosts, optarg);
    else
        hosts_add_list(&options->hosts, optarg);
}

static void apply_option(struct options *options, struct program *program, int option, char **argv)
{
    switch (option) {
    case 'n':
    case 'c':
        program->pes = parse_count(optarg, "-n");
        break;
    case 'N':
        options->pes_per_host = parse_count(optarg, "-ppn");
        break;
    case 'H':
    case HOSTFILE:
        add_hosts(options, option);
        break;
    case 'x':
        export_variable(options, program, optarg);
        break;
    case DIRECTORY:
        program->directory = optarg;
        break;
    case TIMEOUT:
        options->timeout = parse_seconds(optarg);
        break;
    case CHECK:
        setenv("PHOTON_CHECK", "on", 1);
        break;
    case PROFILE:
        profile_request(optarg);
        break;
    case BIND_TO:
        placement_parse_bind_to(&options->placement, optarg);
        break;
    case MAP_BY:
        placement_parse_map_by(&options->placement, optarg);
        break;
    case USE_HWTHREADS:
        options->placement.use_hwthreads = true;
        break;
    case REPORT_BINDINGS:
        options->placement.report = true;
        break;
    case TAG_OUTPUT:
        options->tag_output = true;
        break;
    case MCA:
        if (!argv[optind])
            errx(STATUS_USAGE, "--mca needs a name and a value");
        words_addf(&program->settings, "OMPI_MCA_%s=%s", optarg, argv[optind]);
        words_extend(&options->launcher_flags,
                     (char *[]){"--mca", optarg, argv[optind++], nullptr});
        break;
    case PREFIX:
        words_extend(&options->launcher_flags, (char *[]){"--prefix", optarg, nullptr});
        break;
    case OVERSUBSCRIBE:
        options->oversubscribe = true;
        break;
    case 'v':
        options->verbose = true;
        break;
    case 'V':
        puts("oshrun (" PACKAGE_NAME ") " PACKAGE_VERSION);
        exit(EXIT_SUCCESS);
    case 'h':
        fputs(help, stdout);
        exit(EXIT_SUCCESS);
    case ':':
        errx(STATUS_USAGE, "%s needs a value", argv[optind - 1]);
    case '?':
        errx(STATUS_USAGE, "unknown option %s; oshrun --help lists the options", argv[optind - 1]);
    default:
        break;
    }
}

/* Reads argv[1] and on, up to a colon or the end, and returns the index where it stopped. */
static int parse_program(struct options *options, int argc, char **argv)
{
    struct program *program = &options->programs[options->program_count++];
    if (program != options->programs)
        words_extend(&program->settings, options->programs[0].settings.items);
    optind = 0; /* makes getopt start afresh */
    for (int option;
         (option = getopt_long_only(argc, argv, "+:n:c:N:H:x:qvVh", long_options, nullptr)) != -1;)
        apply_option(options, program, option, argv);

    int end = optind;
    for (; end < argc && strcmp(argv[end], ":") != 0; end++)
        words_add(&program->command, argv[end]);
    if (program->command.count == 0)
        errx(STATUS_USAGE, "no program to run; try oshrun -n 2 ./program, or oshrun --help");
    return end;
}

static void settle_counts(struct options *options)
{
    const struct placement *placement = &options->placement;
    struct hosts *hosts = &options->hosts;
    if (placement->map_unit == UNIT_HOST && placement->pes_per_unit > 0)
        options->pes_per_host = placement->pes_per_unit;
    if (options->pes_per_host > 0)
        hosts_set_slots(hosts, options->pes_per_host);

    bool counted_by_hardware = placement->pes_per_unit > 0 && placement->map_unit != UNIT_HOST;
    if (options->program_count == 1 && options->programs[0].pes == 0 && !counted_by_hardware)
        options->programs[0].pes = hosts->slots;

    int total = 0;
    for (int i = 0; i < options->program_count; i++) {
        const struct program *program = &options->programs[i];
        if (program->pes == 0 && options->program_count > 1)
            errx(STATUS_USAGE, "%s needs its own -n, as the job has several programs",
                 program->command.items[0]);
        total += program->pes;
        if (total > MAX_PES)
            errx(STATUS_USAGE, "a job can have at most %d PEs", MAX_PES);
    }
    if (options->pes_per_host > 0 && hosts->count > 0 && total > hosts->slots)
        errx(STATUS_USAGE, "%d PEs do not fit on %d host(s) at %d each", total, hosts->count,
             options->pes_per_host);
    hosts_make_room(hosts, total);
}

void options_parse(struct options *options, int argc, char **argv)
{
    *options = (struct options){.programs = allocated(calloc(argc, sizeof *options->programs))};
    for (int start = 0; start < argc;)
        start += parse_program(options, argc - start, argv + start);
    settle_counts(options);
}

int options_total_pes(const struct options *options)
{
    int total = 0;
    for (int i = 0; i < options->program_count; i++)
        total += options->programs[i].pes;
    return total;
}
