// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "daemon/daemon.h"
#include "daemon/module.h"
#include "daemon/terms.h"

struct survey {
	struct task task;
	union address peer;
	uint32_t abilities;
	/* NULL once cancelled. */
	struct conn *conn;
	void (*done)(struct conn *conn, uint32_t abilities);
};

static void survey_work(struct task *task)
{
	struct survey *survey = container_of(task, struct survey, task);

	if (tls_kernel_available())
		survey->abilities |= WIRE_HAS_KERNEL_TLS;
	if (module_listens_rdma() && module_reaches_by_rdma(&survey->peer))
		survey->abilities |= WIRE_HAS_RDMA;
}

static void survey_done(struct task *task)
{
	struct survey *survey = container_of(task, struct survey, task);

	if (survey->conn)
		survey->done(survey->conn, survey->abilities);
	free(survey);
}

struct survey *survey_start(struct conn *conn, void (*done)(struct conn *conn, uint32_t abilities))
{
	enum config_encrypt encrypt = this_node->config->encrypt;
	struct survey *survey = must(malloc(sizeof(*survey)));

	*survey = (struct survey){ .peer = conn->peer, .conn = conn, .done = done };
	if (encrypt == ENCRYPT_ALWAYS || (encrypt == ENCRYPT_AUTO && !conn_within_host(conn)))
		survey->abilities = WIRE_WANTS_ENCRYPTION;
	task_start(&survey->task, survey_work, survey_done);
	return survey;
}

void survey_cancel(struct survey *survey)
{
	if (survey)
		survey->conn = NULL;
}

int terms_decide(struct terms *terms, uint32_t abilities, const struct wire_hello *hello,
		 struct reason *reason)
{
	uint32_t both = abilities & hello->abilities, either = abilities | hello->abilities;

	*terms = (struct terms){ 0 };
	random_fill(&terms->link, sizeof(terms->link));
	if (both & WIRE_HAS_RDMA)
		terms->rdma_port = this_node->config->rdma_port;
	else
		terms->encrypt = !!(either & WIRE_WANTS_ENCRYPTION);
	if (terms->encrypt && !(both & WIRE_HAS_KERNEL_TLS))
		return explain(
			reason, ENOPROTOOPT,
			"the kernel of %s has no TLS; run modprobe tls there, or on a trusted network set encrypt = never on both nodes (snuclrun --encrypt never)",
			abilities & WIRE_HAS_KERNEL_TLS ? hello->from : own_name());
	return 0;
}

enum snucl_transport terms_transport(const struct terms *terms)
{
	return terms->rdma_port ? SNUCL_TRANSPORT_RDMA : SNUCL_TRANSPORT_TCP;
}
