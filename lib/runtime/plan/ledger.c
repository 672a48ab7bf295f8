// SPDX-License-Identifier: MIT
#include "runtime/plan/ledger.h"

#include "base/base.h"

/* How much slower than one member a device may get by trying. */
#define ALLOWANCE 1.05
#define SPLITS_PER_REVIEW 16
#define MAX_DOUBLINGS 16
/* In nanoseconds. The first few are free, or a few small kernels would hide a large one. */
#define SAMPLE_PRICE 5e5
#define FREE_SAMPLES 4

const char *ledger_objection(const struct ledger *ledger, const struct quote *quote)
{
	if (quote->split + quote->home < quote->whole)
		return NULL;
	if (quote->steady >= quote->alone && quote->split >= quote->whole)
		return "its parts would gain less than they cost";
	if (ledger->total.alone < ledger->wary_until)
		return "splitting has lost time in this sequence of launches";
	if (ledger->total.spent + quote->split + quote->home >
	    ALLOWANCE * (ledger->total.alone + quote->alone) + (ALLOWANCE - 1) * quote->queued)
		return "moving its data would take longer than splitting saves";
	return NULL;
}

bool ledger_affords_sample(const struct ledger *ledger)
{
	return ledger->samples <
	       FREE_SAMPLES + (ALLOWANCE - 1) * ledger->total.alone / SAMPLE_PRICE;
}

static void add(struct account *account, struct account cost)
{
	account->spent += cost.spent;
	account->alone += cost.alone;
}

void ledger_charge(struct ledger *ledger, struct account cost)
{
	add(&ledger->total, cost);
}

void ledger_review(struct ledger *ledger, struct account cost, bool was_split)
{
	struct account *recent = &ledger->recent;

	ledger->recent_splits += was_split;
	if (ledger->recent_splits)
		add(recent, cost);
	if (ledger->recent_splits < SPLITS_PER_REVIEW)
		return;
	ledger->losses_in_a_row = recent->spent > recent->alone ? ledger->losses_in_a_row + 1 : 0;
	/* The first loss may be the scattering, which later launches repay. */
	if (ledger->losses_in_a_row > 1)
		ledger->wary_until =
			ledger->total.alone +
			recent->spent * (1 << min_u64(ledger->losses_in_a_row, MAX_DOUBLINGS));
	ledger->recent_splits = 0;
	*recent = (struct account){};
}
