/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * FEAT_BRBE: tell the recorder of taken branches
 *
 * Whether the region is prohibited is a TB flag, so code that cannot be
 * recorded is translated exactly as on a CPU without the feature.
 */

#if !ARM_HAS_BRBE
#define gen_helper_brbe_branch(...) g_assert_not_reached()
#define gen_helper_brbe_isb(...) g_assert_not_reached()
#endif

static inline TCGv_i64 brbe_pc(DisasContext *s, int64_t diff)
{
    TCGv_i64 pc = tcg_temp_new_i64();

    gen_pc_plus_diff(s, pc, diff);
    return pc;
}

/* As gen_goto_tb(), for the taken side of a branch */
static void gen_direct_branch(DisasContext *s, int n, int64_t diff,
                              BRBEType type)
{
    if (s->brbe_allowed) {
        gen_helper_brbe_branch(tcg_env, brbe_pc(s, 0), brbe_pc(s, diff),
                               tcg_constant_i32(type));
    }
    gen_goto_tb(s, n, diff);
}

/* As gen_a64_set_pc(), which removes the tag that a record must not have */
static void gen_indirect_branch(DisasContext *s, TCGv_i64 dst, BRBEType type)
{
    if (s->brbe_allowed) {
        G_GNUC_UNUSED TCGv_i64 source = brbe_pc(s, 0);

        gen_a64_set_pc(s, dst);
        gen_helper_brbe_branch(tcg_env, source, cpu_pc, tcg_constant_i32(type));
    } else {
        gen_a64_set_pc(s, dst);
    }
}

static void gen_brbe_isb(DisasContext *s)
{
    if (dc_isar_feature(aa64_brbe, s)) {
        gen_helper_brbe_isb(tcg_env, brbe_pc(s, 0));
    }
}

/* The helper for ERET takes the record's source from the PC. */
static void gen_brbe_before_eret(DisasContext *s)
{
    if (dc_isar_feature(aa64_brbe, s)) {
        gen_a64_update_pc(s, 0);
    }
}
