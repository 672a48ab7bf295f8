/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SNUCL_JOBS_H
#define SNUCL_JOBS_H

#include "uapi/snucl.h"

static inline u64 snucl_job_tag(const u8 job[SNUCL_JOB_SIZE])
{
	u64 tag = 0;
	int i;

	for (i = 0; i < SNUCL_JOB_TAG_SIZE; i++)
		tag = tag << 8 | job[i];
	return tag;
}

void snucl_jobs_init(void);
void snucl_jobs_exit(void);

int snucl_job_abort(const char *text);

#endif
