// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "control.h"
#include "device.h"
#include "event.h"
#include "jobs.h"
#include "pages.h"
#include "rdma.h"

static int __init snucl_init(void)
{
	int err = snucl_devices_init();

	if (err)
		return err;
	err = snucl_pages_init();
	if (err)
		goto err_devices;
	err = snucl_rdma_init();
	if (err)
		goto err_pages;
	err = snucl_control_init();
	if (err)
		goto err_rdma;
	snucl_jobs_init();
	return 0;

err_rdma:
	snucl_rdma_exit();
err_pages:
	snucl_pages_exit();
err_devices:
	snucl_devices_exit();
	return err;
}

/* Everything else belongs to an open file, which holds the module. */
static void __exit snucl_exit(void)
{
	snucl_jobs_exit();
	snucl_control_exit();
	snucl_rdma_exit();
	snucl_events_clear();
	snucl_pages_exit();
	snucl_devices_exit();
}

module_init(snucl_init);
module_exit(snucl_exit);

MODULE_DESCRIPTION("A cluster's OpenCL devices as local devices, over RDMA or TCP");
MODULE_LICENSE("GPL");
