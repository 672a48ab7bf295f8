// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "daemon/daemon.h"
#include "daemon/module.h"
#include "daemon/peers/terms.h"

struct appraisal {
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

static void appraisal_done(struct errand *errand);

static void appraisal_work(struct errand *errand)
{
	struct appraisal *appraisal = container_of(errand, struct appraisal, errand);

	if (tls_kernel_available())
		appraisal->abilities |= WIRE_HAS_KERNEL_TLS;
	if (appraisal->listens && module_reaches_by_rdma(&appraisal->peer))
		appraisal->abilities |= WIRE_HAS_RDMA;
}

static void appraisal_run(struct appraisal *appraisal)
{
	appraisal->abilities &= WIRE_WANTS_ENCRYPTION;
	appraisal->listens = module_listens_rdma();
	appraisal->generation = generation;
	errand_start(&appraisal->errand, appraisal_work, appraisal_done);
}

static void appraisal_done(struct errand *errand)
{
	struct appraisal *appraisal = container_of(errand, struct appraisal, errand);

	if (appraisal->conn && appraisal->generation != generation) {
		appraisal_run(appraisal);
		return;
	}
	if (appraisal->conn)
		appraisal->done(appraisal->conn, appraisal->abilities);
	free(appraisal);
}

struct appraisal *appraisal_start(struct conn *conn,
				  void (*done)(struct conn *conn, uint32_t abilities))
{
	enum config_encrypt encrypt = this_node->config->encrypt;
	struct appraisal *appraisal = must(malloc(sizeof(*appraisal)));

	*appraisal = (struct appraisal){ .peer = conn->peer, .conn = conn, .done = done };
	if (encrypt == ENCRYPT_ALWAYS || (encrypt == ENCRYPT_AUTO && !conn_within_host(conn)))
		appraisal->abilities = WIRE_WANTS_ENCRYPTION;
	appraisal_run(appraisal);
	return appraisal;
}

void appraisal_cancel(struct appraisal *appraisal)
{
	if (appraisal)
		appraisal->conn = NULL;
}

void appraisals_outdate(void)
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
