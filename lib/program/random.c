/* Philox4x32-10 on the host, and the rule of `random`, whose arguments are taken as u64. */
#include "program/checker.h"
#include "program/scalar.h"

double wk_scalar_random(uint64_t seed, uint64_t counter) {
    uint32_t word[4] = {(uint32_t)(counter >> 2), (uint32_t)(counter >> 34)};
    for (uint32_t round = 0; round < 10; round++) {
        const uint64_t first = word[0] * UINT64_C(0xd2511f53), second = word[2] * UINT64_C(0xcd9e8d57);
        word[0] = (uint32_t)(second >> 32) ^ word[1] ^ ((uint32_t)seed + round * 0x9e3779b9U);
        word[1] = (uint32_t)second;
        word[2] = (uint32_t)(first >> 32) ^ word[3] ^ ((uint32_t)(seed >> 32) + round * 0xbb67ae85U);
        word[3] = (uint32_t)first;
    }
    return ((word[counter % 4] >> 9) + 0.5) * 0x1p-23;
}

wk_status wk_apply_random(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    int64_t shape[WK_MAX_RANK];
    memcpy(shape, wk_scalar_shape, sizeof shape);
    int operands[2];
    for (int i = 0; i < 2; i++) {
        WK_TRY(wk_names_resolve(checker, &args[i]));
        if (wk_dtypes[wk_term_type(checker, &args[i])].is_float)
            return wk_refuse(checker, args[i].text, "random's %s must be an integer, not a float",
                             wk_operators[WK_OP_RANDOM].parameters[i]);
        if (!wk_term_broadcast(checker, &args[i], -1, shape))
            return wk_refuse(checker, text, "the shapes %s and %s of 'random' do not broadcast",
                             wk_term_shape_text(checker, &args[0]).text,
                             wk_term_shape_text(checker, &args[1]).text);
        if (args[i].kind == WK_TERM_LITERAL)
            args[i].literal.type = WK_U64;
        WK_TRY(wk_term_as(checker, &args[i], WK_U64, &operands[i]));
    }
    const wk_node node = {WK_OP_RANDOM, WK_F32, .arg_count = 2, .args = operands, .shape = shape};
    return wk_node_term(checker, node, (int)wk_max(args[0].rank, args[1].rank), text, out);
}
