// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "daemon/daemon.h"
#include "daemon/module.h"
#include "daemon/peers/terms.h"

struct survey {
	struct errand errand;
	union address peer;
	uint32_t abilities;
	bool listens;
	unsigned int generation;
	/* NULL once cancelled. */
	struct conn *conn;
	void (*done)(struct conn *conn, uint32_t abilities);
};

static unsigned int generation;

static void survey_done(struct errand *errand);

static void survey_work(struct errand *errand)
{
	struct survey *survey = container_of(errand, struct survey, errand);

	if (tls_kernel_available())
		survey->abilities |= WIRE_HAS_KERNEL_TLS;
	if (survey->listens && module_reaches_by_rdma(&survey->peer))
		survey->abilities |= WIRE_HAS_RDMA;
}

static void survey_run(struct survey *survey)
{
	survey->abilities &= WIRE_WANTS_ENCRYPTION;
	survey->listens = module_listens_rdma();
	survey->generation = generation;
	errand_start(&survey->errand, survey_work, survey_done);
}

static void survey_done(struct errand *errand)
{
	struct survey *survey = container_of(errand, struct survey, errand);

	if (survey->conn && survey->generation != generation) {
		survey_run(survey);
		return;
	}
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
	survey_run(survey);
	return survey;
}

void survey_cancel(struct survey *survey)
{
	if (survey)
		survey->conn = NULL;
}

void surveys_outdate(void)
{
	generation++;
}

int terms_decide(struct terms *terms, uint32_t abilities, const struct wire_hello *hello,
		 struct reason *reason)
{
	uint32_t both = abilities & hello->abilities, either = abilities | hello->abilities;

	*terms = (struct terms){ 0 };
	random_fill(&terms->link, sizeof(terms->link));
	terms->rdma_port = terms_rdma_port(abilities);
	terms->encrypt = !!(either & WIRE_WANTS_ENCRYPTION);
	if (terms->encrypt && !(both & (WIRE_HAS_RDMA | WIRE_HAS_KERNEL_TLS)))
		return explain(
			reason, ENOPROTOOPT,
			"the kernel of %s has no TLS; run modprobe tls there, or on a trusted network set encrypt = never on both nodes (snuclrun --encrypt never)",
			abilities & WIRE_HAS_KERNEL_TLS ? hello->from : own_name());
	return 0;
}

uint32_t terms_rdma_port(uint32_t abilities)
{
	return abilities & WIRE_HAS_RDMA ? this_node->config->rdma_port : 0;
}
