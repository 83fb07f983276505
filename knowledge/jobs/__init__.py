"""Background work. A job is a row in the database, which a worker claims for a short time, called its lease.

A worker renews the lease while it works. If the worker dies, the lease runs out and another one takes the job.
"""
