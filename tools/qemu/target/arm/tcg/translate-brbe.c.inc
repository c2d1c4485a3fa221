/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * FEAT_BRBE: tell the recorder and the PMU of branches
 *
 * Whether the region is prohibited is a TB flag, and so is whether the PMU
 * counts there. Code that is neither recorded nor counted is translated
 * exactly as on a CPU without the feature.
 */

#if !ARM_HAS_BRBE
#define gen_helper_brbe_branch(...) g_assert_not_reached()
#define gen_helper_brbe_count(...) g_assert_not_reached()
#define gen_helper_brbe_not_taken(...) g_assert_not_reached()
#define gen_helper_brbe_isb(...) g_assert_not_reached()
#endif

static inline TCGv_i64 brbe_pc(DisasContext *s, int64_t diff)
{
    TCGv_i64 pc = tcg_temp_new_i64();

    gen_pc_plus_diff(s, pc, diff);
    return pc;
}

static void gen_taken(DisasContext *s, TCGv_i64 source, TCGv_i64 target,
                      BRBEType type)
{
    if (s->brbe_allowed) {
        gen_helper_brbe_branch(tcg_env, source, target, tcg_constant_i32(type));
    } else {
        gen_helper_brbe_count(tcg_env, source, target, tcg_constant_i32(type));
    }
}

/* As gen_goto_tb(), for the taken side of a branch */
static void gen_direct_branch(DisasContext *s, int n, int64_t diff,
                              BRBEType type)
{
    if (s->brbe_allowed || s->count_taken) {
        gen_taken(s, brbe_pc(s, 0), brbe_pc(s, diff), type);
    }
    gen_goto_tb(s, n, diff);
}

/* The other side of a conditional branch to @diff */
static void gen_branch_not_taken(DisasContext *s, int64_t diff)
{
    if (s->count_not_taken) {
        gen_helper_brbe_not_taken(tcg_env, tcg_constant_i32(diff <= 0));
    }
    gen_goto_tb(s, 0, 4);
}

/* As gen_a64_set_pc(), which removes the tag that a record must not have */
static void gen_indirect_branch(DisasContext *s, TCGv_i64 dst, BRBEType type)
{
    if (s->brbe_allowed || s->count_taken) {
        TCGv_i64 source = brbe_pc(s, 0);

        gen_a64_set_pc(s, dst);
        gen_taken(s, source, cpu_pc, type);
    } else {
        gen_a64_set_pc(s, dst);
    }
}

static void gen_count_insn(DisasContext *s)
{
    if (s->count_insns) {
        size_t offset = offsetof(CPUARMState, brbe.count[BRBE_EVENT_INSN]);
        TCGv_i64 count = tcg_temp_new_i64();

        tcg_gen_ld_i64(count, tcg_env, offset);
        tcg_gen_addi_i64(count, count, 1);
        tcg_gen_st_i64(count, tcg_env, offset);
    }
}

static void gen_brbe_isb(DisasContext *s)
{
    if (dc_isar_feature(aa64_brbe, s)) {
        gen_helper_brbe_isb(tcg_env, brbe_pc(s, 0));
    }
}

static void gen_brbe_before_eret(DisasContext *s)
{
    /* An ERET counts at the level that it leaves. */
    if (s->count_taken) {
        gen_helper_brbe_count(tcg_env, brbe_pc(s, 0), tcg_constant_i64(0),
                              tcg_constant_i32(BRBE_ERET));
    }
    /* The helper for ERET takes the record's source from the PC. */
    if (dc_isar_feature(aa64_brbe, s)) {
        gen_a64_update_pc(s, 0);
    }
}
