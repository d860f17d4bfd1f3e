/* Plans once and runs many times: a gated activation that reads the two halves of one buffer, with a scale
 * that the host changes from run to run.
 * Link it with -lm too. With no GPU, run it with WAVEKIT_DEVICE=cpu. */
#include <math.h>
#include <stdio.h>
#include <wavekit.h>

enum { ROWS = 4, WIDTH = 96, RUNS = 3 };

static float input[ROWS][2 * WIDTH], output[ROWS][WIDTH];

static wk_status make_plan(wk_context *context, wk_plan **plan) {
    const int64_t shape[] = {ROWS, WIDTH}, half[] = {2 * WIDTH, 1};
    const wk_tensor tensors[] = {
        {"gate", NULL, WK_F32, 2, shape, half},
        {"up", NULL, WK_F32, 2, shape, half},
        {"scale", NULL, WK_F32},
        {"y", NULL, WK_F32, 2, shape},
    };
    return wk_plan_create(context, "y = silu(gate) * up * host(scale)", tensors, 4, NULL, plan);
}

static int count_wrong(float scale) {
    int wrong = 0;
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < WIDTH; i++) {
            const double gate = input[row][i], want = gate / (1 + exp(-gate)) * input[row][WIDTH + i] * scale;
            wrong += !(fabs(output[row][i] - want) <= 1e-4 * fabs(want));
        }
    return wrong;
}

int main(void) {
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < 2 * WIDTH; i++)
            input[row][i] = 3 * sinf((float)(row + i));

    wk_context *context = NULL;
    wk_plan *plan = NULL;
    void *x = NULL, *y = NULL;
    int failed = wk_context_create(NULL, &context) || make_plan(context, &plan) ||
                 wk_alloc(context, sizeof input, &x) || wk_alloc(context, sizeof output, &y) ||
                 wk_upload(context, x, input, sizeof input);
    int wrong = 0;
    for (int run = 1; run <= RUNS && !failed; run++) {
        float scale = 1 / (float)run;
        failed = wk_plan_run(plan, (void *[]){x, (float *)x + WIDTH, &scale, y}, NULL) ||
                 wk_download(context, output, y, sizeof output);
        wrong += failed ? 0 : count_wrong(scale);
    }
    if (failed)
        fprintf(stderr, "%s\n", wk_last_error());
    else
        printf("%d runs of one plan, with %d wrong values\n", RUNS, wrong);

    wk_free(context, x);
    wk_free(context, y);
    wk_plan_destroy(plan);
    wk_context_destroy(context);
    return failed || wrong;
}
