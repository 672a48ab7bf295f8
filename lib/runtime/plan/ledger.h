/* SPDX-License-Identifier: MIT */
/*
 * Whether splitting pays. One launch's own balance misleads both ways: no single step
 * of a stencil repays the scattering, and a split can leave the next kernel a gather.
 * So a device counts all its time against that of one member alone, in nanoseconds.
 */
#ifndef SNUCL_RUNTIME_PLAN_LEDGER_H
#define SNUCL_RUNTIME_PLAN_LEDGER_H

#include <stdbool.h>

struct account {
	double spent, alone;
};

struct ledger {
	struct account total;
	/* Since the first of the last few splits. */
	struct account recent;
	unsigned int recent_splits, losses_in_a_row, samples;
	/* Until @total.alone has reached this, a split must pay at once. */
	double wary_until;
};

/* What one launch would take. */
struct quote {
	/* On one member that has had all launches so far. */
	double alone;
	/* Whole, and split, with the bytes where they are now. */
	double whole, split;
	/* Split, once the bytes are where the parts want them. */
	double steady;
	/* To bring what the parts write back to one member. */
	double home;
	/* One member's time for the launches that are enqueued behind it. */
	double queued;
};

/* NULL if the launch should be split, or else why not. */
const char *ledger_objection(const struct ledger *ledger, const struct quote *quote);
/* A sample stalls its queue, and has the driver load the code for parts. */
bool ledger_affords_sample(const struct ledger *ledger);
/* Once with what is expected, as a launch is placed, and once with the difference. */
void ledger_charge(struct ledger *ledger, struct account cost);
/* With all that an ended launch has cost. */
void ledger_review(struct ledger *ledger, struct account cost, bool was_split);

#endif
