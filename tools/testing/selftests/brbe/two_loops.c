// SPDX-License-Identifier: GPL-2.0
/*
 * Two loops of a million turns each, of 4 and of 80 instructions. A profile that is sampled on
 * cycles makes the second look 20 times as hot.
 */
#define LOOP(nops)	"1: .rept " #nops "\n nop\n .endr\n subs %0, %0, 1\n b.ne 1b"

void __attribute__((__noinline__)) brief(long turns)
{
	asm volatile(LOOP(2) : "+r"(turns) : : "cc");
}

void __attribute__((__noinline__)) lengthy(long turns)
{
	asm volatile(LOOP(78) : "+r"(turns) : : "cc");
}

int main(void)
{
	brief(1000000);
	lengthy(1000000);
	return 0;
}
