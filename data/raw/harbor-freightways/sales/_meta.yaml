acl: [sales, management]
department: Sales
category: Commercial
