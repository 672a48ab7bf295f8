/* SPDX-License-Identifier: MIT */
/*
 * How a task or a transfer ended: 0, an OpenCL error, or an unstarted error.
 *
 * A plain error says that the bytes which it was to write are lost. An
 * unstarted one says that it changed no byte and that none of its inputs was
 * lost, so the bytes that were there before may come back.
 */
#ifndef SNUCL_PROTOCOL_STATUS_H
#define SNUCL_PROTOCOL_STATUS_H

#include <CL/cl.h>
#include <stdbool.h>

/* The status of work that was lost with a worker or a channel. */
#define STATUS_LOST CL_OUT_OF_RESOURCES

#define UNSTARTED_BIAS (1 << 20)

static inline bool status_is_unstarted(int status)
{
	return status < -UNSTARTED_BIAS;
}

/* Success stays success. */
static inline int unstarted(int error)
{
	return error < 0 && !status_is_unstarted(error) ? error - UNSTARTED_BIAS : error;
}

static inline cl_int status_error(int status)
{
	return status_is_unstarted(status) ? status + UNSTARTED_BIAS : status;
}

/* The first failure, unless only the second is a loss. */
static inline int status_worse(int first, int second)
{
	if (!first || (second && status_is_unstarted(first) && !status_is_unstarted(second)))
		return second;
	return first;
}

enum dependency_kind {
	/* The other task merely comes first. */
	DEPENDS_ORDER,
	/* The other is of the wait list: if it fails, this one does not start. */
	DEPENDS_EVENT,
	/* The other writes what this one reads: its failure is this one's too. */
	DEPENDS_INPUT,
};

/* The status of a task that had @own, once one that it depends on has ended with @other. */
static inline int status_inherit(int own, enum dependency_kind kind, int other)
{
	if (!other || kind == DEPENDS_ORDER)
		return own;
	if (kind == DEPENDS_EVENT)
		other = unstarted(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
	return status_worse(own, other);
}

#endif
