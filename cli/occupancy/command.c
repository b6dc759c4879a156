#include "commands.h"
#include "layout.h"
#include "result.h"
#include "values.h"
#include "words.h"

enum { NAMED_FAILURES = 10 };

static const char help[] =
    "Usage: smlane occupancy FILE [OPTION]...\n"
    "       smlane occupancy --regs N [--static-smem BYTES] [OPTION]...\n"
    "Show how many blocks of a kernel fit on an SM and in a lane, what limits them, and what "
    "would\n"
    "fit more. It needs no GPU.\n\n"
    "FILE is a cubin, fatbin, object, library or executable, or a build log made with -Xptxas -v;\n"
    "- reads standard input. Without --arch or --device, the answers are for device 0, or else "
    "for\n"
    "the file's only architecture. SIDES are like 256, 16x16 or 8,8,4, and BYTES like 4096 or "
    "48K.\n\n"
    "Examples:\n"
    "  smlane occupancy --arch sm_90 --regs 88 --block 256\n"
    "  smlane occupancy app --device h100-sxm --layout a=16,b=rest --block 16x16 --grid 40x30\n"
    "  nvcc -c -Xptxas -v kernels.cu 2>&1 | smlane occupancy - --min-occupancy 50%\n";

/* The options as they were typed, or NULL. */
typedef struct typed {
    const char *arch, *sms, *layout, *regs, *static_smem, *barriers, *kernel, *block, *grid,
        *cluster, *dynamic_smem, *carveout, *minimum, *plots, *no_plots;
} typed;

static int check_source(const typed *text, const cli_options *options) {
    if (options->operand_count > 1)
        return cli_fail(CLI_BAD_INPUT,
                        "occupancy takes one file, and `%.64s` is a second (sides are joined "
                        "without spaces, as in 16x16)",
                        options->operands[1]);
    if (options->operand_count && (text->regs || text->static_smem))
        return cli_fail(CLI_BAD_INPUT,
                        "--regs and --static-smem stand in for a file: give those or `%.64s`",
                        options->operands[0]);
    if (!options->operand_count && !text->regs)
        return cli_fail(CLI_BAD_INPUT, "occupancy needs a compiled file, a build log or --regs: "
                                       "see `smlane help occupancy`");
    if (!options->operand_count && text->kernel)
        return cli_fail(CLI_BAD_INPUT, "--kernel chooses among a file's kernels, so it needs one");
    return CLI_DONE;
}

static int check_clashes(const typed *text) {
    if (text->sms && text->layout)
        return cli_fail(CLI_BAD_INPUT, "--sms and --layout both give the SMs: leave one out");
    if (text->sms && text->cluster)
        return cli_fail(CLI_BAD_INPUT, "how many clusters fit depends on which SMs a lane has: "
                                       "give --device and --layout in place of --sms");
    if (text->plots && text->no_plots)
        return cli_fail(CLI_BAD_INPUT, "give --plots or --no-plots, not both");
    return text->layout ? cli_check_layout(text->layout) : CLI_DONE;
}

static int read_kernel(const typed *text, smlane_kernel *kernel) {
    *kernel = SMLANE_KERNEL(.has_carveout = text->carveout);
    CLI_TRY(occ_parse_arch(text->arch, &kernel->major, &kernel->minor));
    CLI_TRY(occ_parse_count("--sms", text->sms, 1, CLI_MOST_SMS, &kernel->sms));
    CLI_TRY(occ_parse_count("--regs", text->regs, 1, OCC_MOST_REGS, &kernel->regs));
    CLI_TRY(occ_parse_bytes("--static-smem", text->static_smem, &kernel->static_smem));
    CLI_TRY(occ_parse_count("--barriers", text->barriers, 0, OCC_MOST_BARRIERS, &kernel->barriers));
    return occ_parse_percent("--carveout", text->carveout, &kernel->carveout);
}

static int read_shape(const typed *text, smlane_shape *shape) {
    *shape = SMLANE_SHAPE();
    CLI_TRY(occ_parse_sides("--block", text->block, shape->block));
    CLI_TRY(occ_parse_sides("--grid", text->grid, shape->grid));
    CLI_TRY(occ_parse_sides("--cluster", text->cluster, shape->cluster));
    return occ_parse_bytes("--dynamic-smem", text->dynamic_smem, &shape->dynamic_smem);
}

static int read_request(const typed *text, const cli_options *options, occ_request *request) {
    *request = (occ_request){.file = options->operand_count ? options->operands[0] : nullptr,
                             .filter = text->kernel,
                             .device = options->device,
                             .layout = text->layout,
                             .has_minimum = text->minimum};
    CLI_TRY(read_kernel(text, &request->kernel));
    CLI_TRY(read_shape(text, &request->shape));
    CLI_TRY(occ_parse_share("--min-occupancy", text->minimum, &request->min_occupancy));
    CLI_TRY(check_source(text, options));
    return check_clashes(text);
}

/* On standard error, which a CI log shows even when the result goes to a file. */
static int judge(const occ_result *result) {
    if (!result->request.has_minimum || occ_passed(result))
        return CLI_DONE;
    if (!result->count)
        return cli_fail(CLI_FAILED, "no kernel was checked. %s", result->notes->text);
    for (size_t i = 0, named = 0; i < result->count && named < NAMED_FAILURES; i++) {
        const occ_kernel *kernel = &result->kernels[i];
        const char *why = kernel->answer->whole.cannot_launch;
        named += kernel->fails;
        if (kernel->fails && why)
            cli_say("%.200s cannot launch: %s", kernel->name, why);
        else if (kernel->fails)
            cli_say("%.200s reaches %.4g%%", kernel->name, 100 * kernel->answer->fit.occupancy);
    }
    return cli_fail(CLI_FAILED, "%zu of %zu kernel%s missed the minimum occupancy of %.6g%%",
                    result->failures, result->count, OCC_PLURAL(result->count),
                    100 * result->request.min_occupancy);
}

static int answer(const typed *text, const cli_options *options) {
    static occ_result result;
    CLI_TRY(read_request(text, options, &result.request));
    CLI_TRY(occ_find(&result));
    if (options->json)
        occ_print_json(&result);
    else
        occ_print_text(&result, text->plots || (result.count == 1 && !text->no_plots));
    CLI_TRY(cli_flush());
    return judge(&result);
}

static int run(int argc, char **argv) {
    typed text = {0};
    const cli_option own[] = {
        {"arch", "ARCH", "such as sm_90 or 9.0, in place of a device", &text.arch},
        {"sms", "N", "the SMs that the kernel has", &text.sms},
        {"layout", "LAYOUT", "answer for each lane of the device", &text.layout},
        {"regs", "N", "registers of a thread, in place of a file", &text.regs},
        {"static-smem", "BYTES", "static shared memory of a block, likewise", &text.static_smem},
        {"barriers", "N", "barriers of a block, where no file tells", &text.barriers},
        {"kernel", "TEXT", "only kernels with this in their name", &text.kernel},
        {"block", "SIDES", "threads; by default each kernel's best", &text.block},
        {"grid", "SIDES", "blocks, for waves", &text.grid},
        {"cluster", "SIDES", "blocks of a cluster; needs a device", &text.cluster},
        {"dynamic-smem", "BYTES", "dynamic shared memory of a block", &text.dynamic_smem},
        {"carveout", "PERCENT", "the preferred shared-memory carveout", &text.carveout},
        {"min-occupancy", "SHARE", "exit with 1 below this, such as 0.5 or 50%", &text.minimum},
        {"plots", nullptr, "draw for every kernel, not just a single one", &text.plots},
        {"no-plots", nullptr, "print the table alone", &text.no_plots},
        {0}};
    cli_options options;
    CLI_TRY(cli_parse_options(argc, argv, own, &options));
    return options.help ? cli_print_help(help, own) : answer(&text, &options);
}

const cli_command cli_occupancy = {"occupancy",
                                   "show how a kernel's blocks fit on an SM and in a lane", run};
