-- The 22 queries of TPC-H for DuckDB, in their order.

SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum(net),
    sum(net * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
FROM lineitem WHERE l_shipdate <= '1998-09-02' GROUP BY ALL ORDER BY 1, 2;

SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
FROM part JOIN partsupp ON p_partkey = ps_partkey JOIN supplier ON s_suppkey = ps_suppkey
    JOIN nation ON s_nationkey = n_nationkey JOIN region ON n_regionkey = r_regionkey
WHERE p_size = 15 AND p_type LIKE '%BRASS' AND r_name = 'EUROPE'
QUALIFY ps_supplycost = min(ps_supplycost) OVER (PARTITION BY p_partkey)
ORDER BY 1 DESC, 3, 2, 4 LIMIT 100;

SELECT l_orderkey, sum(net), o_orderdate, o_shippriority
FROM customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON l_orderkey = o_orderkey
WHERE c_mktsegment = 'BUILDING' AND o_orderdate < '1995-03-15' AND l_shipdate > '1995-03-15'
GROUP BY ALL ORDER BY 2 DESC, 3 LIMIT 10;

SELECT o_orderpriority, count(*) FROM orders
WHERE o_orderdate >= '1993-07-01' AND o_orderdate < '1993-10-01'
    AND EXISTS (FROM lineitem WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate)
GROUP BY 1 ORDER BY 1;

SELECT n_name, sum(net)
FROM customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON l_orderkey = o_orderkey
    JOIN supplier ON l_suppkey = s_suppkey AND c_nationkey = s_nationkey
    JOIN nation ON s_nationkey = n_nationkey JOIN region ON n_regionkey = r_regionkey
WHERE r_name = 'ASIA' AND o_orderdate >= '1994-01-01' AND o_orderdate < '1995-01-01'
GROUP BY 1 ORDER BY 2 DESC;

SELECT sum(l_extendedprice * l_discount) FROM lineitem
WHERE l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01'
    AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24;

SELECT seller.n_name, buyer.n_name, year(l_shipdate), sum(net)
FROM supplier JOIN lineitem ON s_suppkey = l_suppkey JOIN orders ON o_orderkey = l_orderkey
    JOIN customer ON c_custkey = o_custkey JOIN nation seller ON s_nationkey = seller.n_nationkey
    JOIN nation buyer ON c_nationkey = buyer.n_nationkey
WHERE seller.n_name IN ('FRANCE', 'GERMANY') AND buyer.n_name IN ('FRANCE', 'GERMANY')
    AND seller.n_name != buyer.n_name AND l_shipdate BETWEEN '1995-01-01' AND '1996-12-31'
GROUP BY ALL ORDER BY 1, 2, 3;

SELECT year(o_orderdate), sum(if(seller.n_name = 'BRAZIL', net, 0)) / sum(net)
FROM part JOIN lineitem ON p_partkey = l_partkey JOIN supplier ON s_suppkey = l_suppkey
    JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey
    JOIN nation buyer ON c_nationkey = buyer.n_nationkey JOIN region ON buyer.n_regionkey = r_regionkey
    JOIN nation seller ON s_nationkey = seller.n_nationkey
WHERE r_name = 'AMERICA' AND o_orderdate BETWEEN '1995-01-01' AND '1996-12-31'
    AND p_type = 'ECONOMY ANODIZED STEEL'
GROUP BY 1 ORDER BY 1;

SELECT n_name, year(o_orderdate), sum(net - ps_supplycost * l_quantity)
FROM part JOIN lineitem ON p_partkey = l_partkey JOIN supplier ON s_suppkey = l_suppkey
    JOIN partsupp ON ps_suppkey = l_suppkey AND ps_partkey = l_partkey
    JOIN orders ON o_orderkey = l_orderkey JOIN nation ON s_nationkey = n_nationkey
WHERE p_name LIKE '%green%' GROUP BY ALL ORDER BY 1, 2 DESC;

SELECT c_custkey, c_name, sum(net), c_acctbal, n_name, c_address, c_phone, c_comment
FROM customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON l_orderkey = o_orderkey
    JOIN nation ON c_nationkey = n_nationkey
WHERE o_orderdate >= '1993-10-01' AND o_orderdate < '1994-01-01' AND l_returnflag = 'R'
GROUP BY ALL ORDER BY 3 DESC LIMIT 20;

SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS worth
FROM partsupp JOIN supplier ON ps_suppkey = s_suppkey JOIN nation ON s_nationkey = n_nationkey
WHERE n_name = 'GERMANY' GROUP BY 1
QUALIFY worth > sum(worth) OVER () * 0.0001 / getvariable('scale') ORDER BY 2 DESC, 1;

SELECT l_shipmode, count_if(o_orderpriority IN ('1-URGENT', '2-HIGH')),
    count_if(o_orderpriority NOT IN ('1-URGENT', '2-HIGH'))
FROM orders JOIN lineitem ON o_orderkey = l_orderkey
WHERE l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
    AND l_receiptdate >= '1994-01-01' AND l_receiptdate < '1995-01-01'
GROUP BY 1 ORDER BY 1;

SELECT c_count, count(*) FROM (
    SELECT c_custkey, count(o_orderkey) AS c_count
    FROM customer LEFT JOIN orders ON c_custkey = o_custkey AND o_comment NOT LIKE '%special%requests%'
    GROUP BY 1)
GROUP BY 1 ORDER BY 2 DESC, 1 DESC;

SELECT 100 * sum(if(p_type LIKE 'PROMO%', net, 0)) / sum(net)
FROM lineitem JOIN part ON l_partkey = p_partkey
WHERE l_shipdate >= '1995-09-01' AND l_shipdate < '1995-10-01';

WITH revenue AS (
    SELECT l_suppkey, sum(net) AS total FROM lineitem
    WHERE l_shipdate >= '1996-01-01' AND l_shipdate < '1996-04-01' GROUP BY 1)
SELECT s_suppkey, s_name, s_address, s_phone, total FROM supplier JOIN revenue ON s_suppkey = l_suppkey
WHERE total = (SELECT max(total) FROM revenue) ORDER BY 1;

SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey)
FROM partsupp JOIN part ON p_partkey = ps_partkey
WHERE p_brand != 'Brand#45' AND p_type NOT LIKE 'MEDIUM POLISHED%'
    AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9)
    AND ps_suppkey NOT IN (SELECT s_suppkey FROM supplier WHERE s_comment LIKE '%Customer%Complaints%')
GROUP BY ALL ORDER BY 4 DESC, 1, 2, 3;

SELECT sum(l_extendedprice) / 7 FROM lineitem JOIN part ON p_partkey = l_partkey
WHERE p_brand = 'Brand#23' AND p_container = 'MED BOX'
    AND l_quantity < (SELECT 0.2 * avg(l_quantity) FROM lineitem WHERE l_partkey = p_partkey);

SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, size
FROM customer JOIN orders ON c_custkey = o_custkey
    JOIN (SELECT l_orderkey, sum(l_quantity) AS size FROM lineitem GROUP BY 1) ON o_orderkey = l_orderkey
WHERE size > 300 ORDER BY 5 DESC, 4 LIMIT 100;

SELECT sum(net) FROM lineitem JOIN part ON p_partkey = l_partkey
WHERE l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON' AND (
    p_brand = 'Brand#12' AND p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
        AND l_quantity BETWEEN 1 AND 11 AND p_size BETWEEN 1 AND 5
    OR p_brand = 'Brand#23' AND p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
        AND l_quantity BETWEEN 10 AND 20 AND p_size BETWEEN 1 AND 10
    OR p_brand = 'Brand#34' AND p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
        AND l_quantity BETWEEN 20 AND 30 AND p_size BETWEEN 1 AND 15);

SELECT s_name, s_address FROM supplier JOIN nation ON s_nationkey = n_nationkey
WHERE n_name = 'CANADA' AND s_suppkey IN (
    SELECT ps_suppkey FROM partsupp JOIN part ON p_partkey = ps_partkey
    WHERE p_name LIKE 'forest%' AND ps_availqty > (
        SELECT 0.5 * sum(l_quantity) FROM lineitem
        WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey
            AND l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01'))
ORDER BY 1;

SELECT s_name, count(*)
FROM supplier JOIN lineitem own ON s_suppkey = own.l_suppkey
    JOIN orders ON o_orderkey = own.l_orderkey JOIN nation ON s_nationkey = n_nationkey
WHERE o_orderstatus = 'F' AND own.l_receiptdate > own.l_commitdate AND n_name = 'SAUDI ARABIA'
    AND EXISTS (FROM lineitem WHERE l_orderkey = own.l_orderkey AND l_suppkey != own.l_suppkey)
    AND NOT EXISTS (FROM lineitem
        WHERE l_orderkey = own.l_orderkey AND l_suppkey != own.l_suppkey AND l_receiptdate > l_commitdate)
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 100;

WITH chosen AS (
    SELECT *, c_phone[:2] AS code FROM customer WHERE code IN ('13', '31', '23', '29', '30', '18', '17'))
SELECT code, count(*), sum(c_acctbal) FROM chosen
WHERE c_acctbal > (SELECT avg(c_acctbal) FROM chosen WHERE c_acctbal > 0)
    AND NOT EXISTS (FROM orders WHERE o_custkey = c_custkey)
GROUP BY 1 ORDER BY 1;
