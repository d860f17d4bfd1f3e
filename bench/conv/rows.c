/* Times y = x @ w.T beside a direct cuBLAS call, from one row to many, so that a gap or a jump between the
 * algorithms shows. It prints a Markdown table, in microseconds. The arguments are the counts of rows to
 * time. */
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "plan/plan.h"
#include "problem.h"

enum { SIDE = 4096, MOST_ROWS = 1 << 16 };

static const int usual_rows[] = {1,  2,  3,  4,  6,  8,  9,  12, 16,  17,  20,  24, 25,
                                 28, 32, 33, 40, 48, 64, 65, 96, 128, 129, 192, 256};

static wk_status print_race(const conv_bench *bench, const conv_problem *problem) {
    const int rows = problem->shape.batch;
    const wk_tensor tensors[] = {
        {"x", NULL, problem->dtype, 2, (int64_t[]){rows, SIDE}},
        {"w", NULL, problem->dtype, 2, (int64_t[]){SIDE, SIDE}},
        {"y", NULL, problem->dtype, 2, (int64_t[]){rows, SIDE}},
    };
    wk_plan *plan;
    WK_TRY(wk_plan_create(bench->context, "y = x @ w.T", tensors, WK_COUNT(tensors), NULL, &plan));
    double ours, theirs;
    const wk_status status = race_cublas(bench, problem, plan, &ours, &theirs);
    const wk_choice *const choice = plan->variants->choices;
    if (status == WK_OK)
        printf("| %d | `%s` | %.1f | %.1f | %.3f |\n", rows,
               choice->candidates[choice->chosen].algorithm->name, 1e6 * ours, 1e6 * theirs, ours / theirs);
    wk_plan_destroy(plan);
    return status;
}

static wk_status print_row(const conv_bench *bench, long rows) {
    if (rows < 1 || rows > MOST_ROWS)
        return wk_fail(WK_ERROR_ARGUMENT, "a count of rows is from 1 to %d", MOST_ROWS);
    conv_problem problem;
    wk_status status =
        create_problem(bench, (conv_shape){"linear", (int)rows, 1, SIDE, SIDE}, 1, WK_F16, &problem);
    problem.nhwc = true;
    if (status == WK_OK)
        status = print_race(bench, &problem);
    wk_rotation_destroy(&problem.rotation);
    return status;
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    conv_bench bench;
    if (open_bench(&bench)) {
        printf("| Rows | Algorithm | wavekit | cuBLAS | wavekit / cuBLAS |\n|---|---|---|---|---|\n");
        for (int i = 0; i < (argc > 1 ? argc - 1 : WK_COUNT(usual_rows)); i++)
            succeeded(&bench, print_row(&bench, argc > 1 ? strtol(argv[i + 1], NULL, 10) : usual_rows[i]));
    }
    return close_bench(&bench);
}
