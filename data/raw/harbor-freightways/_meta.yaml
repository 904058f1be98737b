# Applies to this folder and all below it. A nearer file wins, key by key.
acl: [staff]
department: Operations
