// The open transactions of all jobs. A user needs no privilege to see or to end their own.
SHOW TRANSACTIONS YIELD transactionId, metaData, status, resourceInformation
WHERE metaData.app = 'unbubble'
RETURN transactionId AS id, metaData.statement AS tag, status,
       coalesce(resourceInformation.waitTimeMillis, 0) AS waited
